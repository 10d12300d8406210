{{/* Copied into every chart of this repository. */}}

{{- define "fullname" -}}
{{- $app := .Values.nameOverride | default .Chart.Name -}}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $app) (contains $app .Release.Name) -}}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* Takes root and app. */}}
{{- define "selector" -}}
{{- dict "app.kubernetes.io/name" .app "app.kubernetes.io/instance" .root.Release.Name | toJson -}}
{{- end -}}

{{/* A workload and its service account. Takes root, name, app and values; may take kind, account, labels and args. */}}
{{- define "workload" -}}
{{- $values := .values -}}
{{- $kind := .kind | default "Deployment" -}}
{{- $account := .account | default $values.serviceAccount | default dict -}}
{{- $creates := dig "create" true $account -}}
{{- $accountName := $account.name | default (ternary .name "default" $creates) -}}
{{- $selector := include "selector" . | fromJson -}}
{{- $image := $values.image | default dict -}}
{{- if not (kindIs "string" $image) -}}
{{- $repository := $image.repository | default (printf "registry.invalid/%s" .app) -}}
{{- $image = printf "%s:%v" $repository ($image.tag | default .root.Chart.AppVersion) -}}
{{- end -}}
{{- if $creates }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $accountName }}
  annotations: {{ $account.annotations | default dict | toJson }}
{{- end }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  labels: {{ toJson $selector }}
spec:
  {{- if eq $kind "Deployment" }}
  replicas: {{ hasKey $values "replicaCount" | ternary $values.replicaCount (dig "replicas" 1 (merge dict $values)) | int }}
  {{- end }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge dict $selector (.labels | default dict) ($values.podLabels | default dict) | toJson }}
      annotations: {{ $values.podAnnotations | default dict | toJson }}
    spec:
      serviceAccountName: {{ $accountName }}
      {{- range $key := list "hostNetwork" "tolerations" "nodeSelector" "affinity" "priorityClassName" }}
      {{- with index $values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: {{ .app }}
          image: {{ quote $image }}
          args: {{ .args | default list | toJson }}
{{- end -}}

{{/* Takes root, name, app and port; may take values. */}}
{{- define "service" -}}
{{- $values := .values | default dict }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $values.name | default .name }}
  labels: {{ include "selector" . }}
  annotations: {{ $values.annotations | default dict | toJson }}
spec:
  type: {{ $values.type | default "ClusterIP" }}
  {{- with $values.loadBalancerClass }}
  loadBalancerClass: {{ . }}
  {{- end }}
  selector: {{ include "selector" . }}
  ports:
    - port: {{ $values.port | default .port }}
{{- end -}}

{{/* A kind that takes any fields. Takes group, version, kind and scope; may take keep and plainStatus. */}}
{{- define "crd" }}
{{- $plural := printf "%s%s" (lower .kind) (hasSuffix "s" .kind | ternary "es" "s") }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $plural }}.{{ .group }}
  {{- if .keep }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec:
  group: {{ .group }}
  scope: {{ .scope }}
  names: {kind: {{ .kind }}, plural: {{ $plural }}}
  versions:
    - name: {{ .version }}
      served: true
      storage: true
      {{- if not .plainStatus }}
      subresources: {status: {}}
      {{- end }}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end -}}

{{/* One entry of a webhook configuration. Takes root, name, service, path, group, resources and operations. */}}
{{- define "webhook" }}
{{- $authority := lookup "v1" "ConfigMap" "kube-system" "kube-root-ca.crt" | dig "data" "ca.crt" "" }}
  - name: {{ .name }}
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 30
    clientConfig:
      caBundle: {{ b64enc $authority | quote }}
      service: {namespace: {{ .root.Release.Namespace }}, name: {{ .service }}, path: {{ .path }}}
    rules:
      - apiGroups: [{{ quote .group }}]
        apiVersions: ["*"]
        resources: {{ toJson .resources }}
        operations: {{ toJson .operations }}
{{- end -}}
