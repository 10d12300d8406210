"""Deprecated and twin type tokens. The graph knows each resource by its current one."""

GATE = "pulumi-python:dynamic/firstup:Gate"

_BALANCER_TYPES = (
    "loadBalancer:LoadBalancer",
    "listener:Listener",
    "targetGroup:TargetGroup",
    "targetGroupAttachment:TargetGroupAttachment",
)

CURRENT_TOKENS = {
    "scaleway:index/kubernetesCluster:KubernetesCluster": "scaleway:kubernetes/cluster:Cluster",
    "scaleway:index/kubernetesNodePool:KubernetesNodePool": "scaleway:kubernetes/pool:Pool",
    "scaleway:index/vpcPrivateNetwork:VpcPrivateNetwork": "scaleway:network/privateNetwork:PrivateNetwork",
    "scaleway:index/vpcPublicGateway:VpcPublicGateway": "scaleway:network/publicGateway:PublicGateway",
    "scaleway:index/vpcGatewayNetwork:VpcGatewayNetwork": "scaleway:network/gatewayNetwork:GatewayNetwork",
    "scaleway:index/domainRecord:DomainRecord": "scaleway:domain/record:Record",
    "kubernetes:apiextensions.k8s.io/v1beta1:CustomResourceDefinition": (
        "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition"
    ),
    "kubernetes:extensions/v1beta1:Ingress": "kubernetes:networking.k8s.io/v1:Ingress",
    "kubernetes:networking.k8s.io/v1beta1:Ingress": "kubernetes:networking.k8s.io/v1:Ingress",
    **{
        f"kubernetes:{version}:{kind}": f"kubernetes:apps/v1:{kind}"
        for version in ("extensions/v1beta1", "apps/v1beta1", "apps/v1beta2")
        for kind in ("Deployment", "StatefulSet", "DaemonSet")
    },
    **{
        f"aws:{module}/{name}": f"aws:lb/{name}"
        for module in ("alb", "elasticloadbalancingv2", "applicationloadbalancing")
        for name in _BALANCER_TYPES
    },
}
