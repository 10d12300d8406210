{{- $accounts := .Values.serviceAccounts }}
{{ include "workload" (dict "root" . "kind" "DaemonSet" "name" "cilium" "app" "cilium-agent" "values" .Values "account" $accounts.cilium "labels" (dict "k8s-app" "cilium")) }}
{{- if .Values.operator.enabled }}
{{ include "workload" (dict "root" . "name" "cilium-operator" "app" "cilium-operator" "values" .Values.operator "account" $accounts.operator) }}
{{- end }}
