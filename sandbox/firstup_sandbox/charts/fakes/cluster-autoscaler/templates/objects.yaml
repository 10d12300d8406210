{{- $app := .Values.nameOverride | default "aws-cluster-autoscaler" }}
{{- $name := .Values.fullnameOverride | default (eq $app .Release.Name | ternary $app (printf "%s-%s" .Release.Name $app)) }}
{{- /* Like the real chart, it makes no Deployment unless it is told which groups to scale. */}}
{{- if or .Values.autoDiscovery.clusterName .Values.autoscalingGroups }}
{{ include "workload" (dict "root" . "name" $name "app" $app "values" .Values "account" .Values.rbac.serviceAccount) }}
{{- end }}
{{ include "service" (dict "root" . "name" $name "app" $app "port" 8085) }}
