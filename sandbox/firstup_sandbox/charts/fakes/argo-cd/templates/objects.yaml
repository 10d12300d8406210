{{- $name := include "fullname" . }}
{{- $pods := pick .Values.global "tolerations" "nodeSelector" }}
{{- if .Values.crds.install }}
{{- range list "Application" "ApplicationSet" "AppProject" }}
{{ include "crd" (dict "group" "argoproj.io" "version" "v1alpha1" "kind" . "scope" "Namespaced" "keep" $.Values.crds.keep "plainStatus" true) }}
{{- end }}
{{- end }}
{{- range list "application-controller" "server" }}
{{ include "workload" (dict "root" $ "name" (printf "%s-%s" $name .) "app" (printf "argocd-%s" .) "values" $pods) }}
{{- end }}
{{ include "service" (dict "root" . "name" (printf "%s-server" $name) "app" "argocd-server" "values" .Values.server.service "port" 443) }}
