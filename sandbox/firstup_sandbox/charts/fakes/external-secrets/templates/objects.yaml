{{- $name := include "fullname" . }}
{{- $webhook := printf "%s-webhook" $name }}
{{- $pods := pick .Values.global "tolerations" "nodeSelector" }}
{{- if .Values.installCRDs }}
{{- $keep := index .Values.crds.annotations "helm.sh/resource-policy" }}
{{- range $kind, $scope := dict "SecretStore" "Namespaced" "ClusterSecretStore" "Cluster" "ExternalSecret" "Namespaced" }}
{{ include "crd" (dict "group" "external-secrets.io" "version" "v1" "kind" $kind "scope" $scope "keep" $keep) }}
{{- end }}
{{- end }}
{{ include "workload" (dict "root" . "name" $name "app" "external-secrets" "values" (merge dict .Values $pods)) }}
{{ include "workload" (dict "root" . "name" $webhook "app" "external-secrets-webhook" "values" (merge dict .Values.webhook $pods)) }}
{{ include "service" (dict "root" . "name" $webhook "app" "external-secrets-webhook" "port" 443) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: secretstore-validate
webhooks:
{{- $resources := list "secretstores" "clustersecretstores" "externalsecrets" }}
{{- include "webhook" (dict "root" . "name" "validate.external-secrets.io" "service" $webhook "path" "/validate" "group" "external-secrets.io" "resources" $resources "operations" (list "CREATE" "UPDATE" "DELETE")) }}
