{{- /* Also plays external-dns and metrics-server, whose real charts have this shape and these values. */}}
{{- $name := include "fullname" . }}
{{ include "workload" (dict "root" . "name" $name "app" .Chart.Name "values" .Values) }}
{{ include "service" (dict "root" . "name" $name "app" .Chart.Name "values" .Values.service "port" 80) }}
