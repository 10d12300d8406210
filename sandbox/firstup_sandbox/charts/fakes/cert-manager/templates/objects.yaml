{{- $name := include "fullname" . }}
{{- $webhook := printf "%s-webhook" $name }}
{{- if and .Values.installCRDs .Values.crds.enabled }}
{{- fail "installCRDs is deprecated, and cannot be used together with crds.enabled" }}
{{- end }}
{{- if or .Values.installCRDs .Values.crds.enabled }}
{{- $kinds := dict "Issuer" "Namespaced" "ClusterIssuer" "Cluster" "Certificate" "Namespaced" "CertificateRequest" "Namespaced" }}
{{- range $kind, $scope := $kinds }}
{{ include "crd" (dict "group" "cert-manager.io" "version" "v1" "kind" $kind "scope" $scope "keep" $.Values.crds.keep) }}
{{- end }}
{{- end }}
{{ include "workload" (dict "root" . "name" $name "app" "cert-manager" "values" .Values) }}
{{ include "workload" (dict "root" . "name" $webhook "app" "webhook" "values" .Values.webhook) }}
{{- if .Values.cainjector.enabled }}
{{ include "workload" (dict "root" . "name" (printf "%s-cainjector" $name) "app" "cainjector" "values" .Values.cainjector) }}
{{- end }}
{{ include "service" (dict "root" . "name" $webhook "app" "webhook" "port" 443) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $webhook }}
webhooks:
{{- $resources := list "issuers" "clusterissuers" "certificates" "certificaterequests" }}
{{- include "webhook" (dict "root" . "name" "webhook.cert-manager.io" "service" $webhook "path" "/validate" "group" "cert-manager.io" "resources" $resources "operations" (list "CREATE" "UPDATE")) }}
