{{- $name := include "fullname" . }}
{{ include "workload" (dict "root" . "name" $name "app" "coredns" "values" .Values "labels" (dict "k8s-app" .Values.k8sAppLabelOverride)) }}
{{ include "service" (dict "root" . "name" $name "app" "coredns" "values" .Values.service "port" 53) }}
