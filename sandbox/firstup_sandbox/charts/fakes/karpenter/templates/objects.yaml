{{- $name := include "fullname" . }}
{{- $cluster := required "Chart cannot be installed without a valid settings.clusterName!" .Values.settings.clusterName }}
{{ include "workload" (dict "root" . "name" $name "app" "karpenter" "values" .Values "args" (list $cluster)) }}
{{ include "service" (dict "root" . "name" $name "app" "karpenter" "port" 8080) }}
