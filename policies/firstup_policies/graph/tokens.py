"""Deprecated and twin type tokens. The graph knows each resource by its current one."""

from typing import Any

GATE = "pulumi-python:dynamic/firstup:Gate"

_BALANCER_TYPES = (
    "loadBalancer:LoadBalancer",
    "listener:Listener",
    "targetGroup:TargetGroup",
    "targetGroupAttachment:TargetGroupAttachment",
)

# Each type of aws-native with its twin in aws, and the inputs that the twin names otherwise.
_NATIVE: dict[str, tuple[str, dict[str, str]]] = {
    "aws-native:eks:Cluster": ("aws:eks/cluster:Cluster", {"resourcesVpcConfig": "vpcConfig"}),
    "aws-native:eks:Nodegroup": (
        "aws:eks/nodeGroup:NodeGroup",
        {"nodeRole": "nodeRoleArn", "subnets": "subnetIds", "nodegroupName": "nodeGroupName"},
    ),
    "aws-native:eks:FargateProfile": ("aws:eks/fargateProfile:FargateProfile", {"subnets": "subnetIds"}),
    "aws-native:eks:Addon": ("aws:eks/addon:Addon", {}),
    "aws-native:eks:AccessEntry": ("aws:eks/accessEntry:AccessEntry", {}),
    "aws-native:eks:PodIdentityAssociation": ("aws:eks/podIdentityAssociation:PodIdentityAssociation", {}),
    "aws-native:iam:Role": ("aws:iam/role:Role", {"roleName": "name"}),
    "aws-native:iam:RolePolicy": ("aws:iam/rolePolicy:RolePolicy", {"roleName": "role"}),
    "aws-native:ec2:Vpc": ("aws:ec2/vpc:Vpc", {}),
    "aws-native:ec2:Subnet": ("aws:ec2/subnet:Subnet", {}),
    "aws-native:ec2:Route": ("aws:ec2/route:Route", {}),
    "aws-native:ec2:RouteTable": ("aws:ec2/routeTable:RouteTable", {}),
    "aws-native:ec2:SubnetRouteTableAssociation": ("aws:ec2/routeTableAssociation:RouteTableAssociation", {}),
    "aws-native:ec2:NatGateway": ("aws:ec2/natGateway:NatGateway", {}),
}
RENAMED_INPUTS = {token: names for token, (_, names) in _NATIVE.items() if names}

CURRENT_TOKENS = {
    **{token: twin for token, (twin, _) in _NATIVE.items()},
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


def with_current_inputs(state: dict[str, Any]) -> dict[str, Any]:
    names = RENAMED_INPUTS[state["type"]]
    parts = {
        part: state[part] for part in ("inputs", "outputs", "propertyDependencies") if type(state.get(part)) is dict
    }
    return state | {part: {names.get(key, key): value for key, value in old.items()} for part, old in parts.items()}
