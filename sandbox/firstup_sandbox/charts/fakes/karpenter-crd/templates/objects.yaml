{{- range $kind, $group := dict "NodePool" "karpenter.sh" "NodeClaim" "karpenter.sh" "EC2NodeClass" "karpenter.k8s.aws" }}
{{ include "crd" (dict "group" $group "version" "v1" "kind" $kind "scope" "Cluster") }}
{{- end }}
