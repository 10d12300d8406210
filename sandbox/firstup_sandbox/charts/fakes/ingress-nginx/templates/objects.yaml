{{- $controller := .Values.controller }}
{{- $name := printf "%s-controller" (include "fullname" .) }}
{{- $account := merge dict .Values.serviceAccount (dict "name" (include "fullname" .)) }}
{{ include "workload" (dict "root" . "kind" $controller.kind "name" $name "app" "ingress-nginx" "values" $controller "account" $account) }}
{{- if $controller.service.enabled }}
{{ include "service" (dict "root" . "name" $name "app" "ingress-nginx" "values" $controller.service "port" 80) }}
{{- end }}
