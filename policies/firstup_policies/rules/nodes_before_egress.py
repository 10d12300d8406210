from firstup_policies.graph import Resource
from firstup_policies.graph.values import is_true
from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, not_awaited
from firstup_policies.stack import types
from firstup_policies.stack.egress import Egress
from firstup_policies.stack.stack import Stack, gates

_SUBNET_INPUTS = {
    types.NODE_GROUP: "subnetIds",
    types.FARGATE_PROFILE: "subnetIds",
    types.AUTOSCALING_GROUP: "vpcZoneIdentifiers",
    types.CLOUDFORMATION_STACK: "templateBody",
    types.INSTANCE: "subnetId",
    types.EKS_CLUSTER: "vpcConfig.subnetIds",
}
_HARM = (
    "Its nodes may start with no way out, and fail to join or to pull images. "
    "On destroy the route can go first, and cut controllers off before they have cleaned up."
)


def find(stack: Stack) -> Verdicts:
    egress = Egress(stack)
    for token, path in _SUBNET_INPUTS.items():
        for subject in stack.graph.of_type(token):
            starts_nodes = is_true(subject.get("computeConfig", "enabled")) or stack.clusters.of(subject)
            needs = not_awaited(subject, egress.path(subject, path)) if starts_nodes else []
            if needs and not (token == types.EKS_CLUSTER and _all_pods_follow(stack, subject, needs)):
                yield Race(subject, needs, _HARM)


def _all_pods_follow(stack: Stack, auto_mode: Resource, routes: list[Resource]) -> bool:
    """Auto Mode starts a node only for a pod."""
    cluster = next(one for one in stack.clusters.all if one.resource is auto_mode)
    objects = [member for members in cluster.objects.values() for member in members]
    users = [*gates(cluster, "api"), *cluster.of_type(types.ADDON), *objects]
    return bool(users) and not any(not_awaited(user, routes) for user in users)


RULE = Rule(
    "nodes-before-egress",
    "advisory",
    find,
    summary="Nodes depend on their subnets, but not on the routes from those subnets to the internet.",
    why="""
        A node pool refers to its subnets, but never to their route tables or NAT gateways. On create, the control plane
        usually takes long enough to hide the missing dependency. On destroy, Pulumi deletes the routes at once, while
        controllers on the nodes still need the routes to clean up.

        The rule follows the whole path to the internet, through the subnet's own route table or the VPC's main one. The
        path may lead through a NAT gateway, a NAT instance, a transit gateway or a firewall endpoint. Nodes in subnets
        without such a path need the VPC endpoints of EC2, ECR, S3 and STS. With EKS Auto Mode, the cluster itself must
        depend on the routes, or else all of its add-ons and Kubernetes objects must.
    """,
    silent=(
        "Another stack creates the network.",
        "The subnet has no default route, and the stack creates no VPC endpoint that nodes need.",
        "The cluster already depends on the routes.",
    ),
    example=Example(
        setup=(
            eks_cluster(),
            """
            vpc_id = "vpc-0a1b2c3d"
            subnet = aws.ec2.Subnet("private", vpc_id=vpc_id, cidr_block="10.0.8.0/24")
            default_route = {"cidr_block": "0.0.0.0/0", "nat_gateway_id": "nat-0a1b2c3d"}
            table = aws.ec2.RouteTable("private", vpc_id=vpc_id, routes=[default_route])
            routing = aws.ec2.RouteTableAssociation("private", subnet_id=subnet.id, route_table_id=table.id)
            """,
        ),
        wrong="""
            # Wrong: the node group depends on the subnet, but not on the subnet's route table.
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn="arn:aws:iam::111122223333:role/eks-node",
                subnet_ids=[subnet.id],
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
            )
        """,
        right="""
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn="arn:aws:iam::111122223333:role/eks-node",
                subnet_ids=[subnet.id],
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
                opts=pulumi.ResourceOptions(depends_on=[routing]),
            )
        """,
    ),
)
