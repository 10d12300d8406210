{{- $app := "aws-load-balancer-controller" }}
{{- $service := "aws-load-balancer-webhook-service" }}
{{- $cluster := required "Chart cannot be installed without a valid clusterName!" .Values.clusterName }}
{{- $args := list (printf "--cluster-name=%s" $cluster) }}
{{- $changes := list "CREATE" "UPDATE" }}
{{ include "workload" (dict "root" . "name" (include "fullname" .) "app" $app "values" .Values "args" $args) }}
{{ include "service" (dict "root" . "name" $service "app" $app "port" 443) }}
{{- if .Values.createIngressClassResource }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ .Values.ingressClass }}
spec:
  controller: ingress.k8s.aws/alb
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: aws-load-balancer-webhook
webhooks:
{{- include "webhook" (dict "root" . "service" $service "name" "mtargetgroupbinding.elbv2.k8s.aws" "path" "/mutate-elbv2-k8s-aws-v1beta1-targetgroupbinding" "group" "elbv2.k8s.aws" "resources" (list "targetgroupbindings") "operations" $changes) }}
{{- if .Values.enableServiceMutatorWebhook }}
{{- include "webhook" (dict "root" . "service" $service "name" "mservice.elbv2.k8s.aws" "path" "/mutate-v1-service" "group" "" "resources" (list "services") "operations" (list "CREATE")) }}
    objectSelector:
      matchExpressions:
        - {key: app.kubernetes.io/name, operator: NotIn, values: [{{ $app }}]}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: aws-load-balancer-webhook
webhooks:
{{- include "webhook" (dict "root" . "service" $service "name" "vingress.elbv2.k8s.aws" "path" "/validate-networking-v1-ingress" "group" "networking.k8s.io" "resources" (list "ingresses") "operations" $changes) }}
