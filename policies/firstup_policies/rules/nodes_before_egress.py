from collections.abc import Hashable
from typing import Any

from firstup_policies.graph import Resource
from firstup_policies.graph.values import dig, is_true, items
from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, not_awaited
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_SUBNET_INPUTS = {
    types.NODE_GROUP: "subnetIds",
    types.FARGATE_PROFILE: "subnetIds",
    types.AUTOSCALING_GROUP: "vpcZoneIdentifiers",
    types.EKS_CLUSTER: "vpcConfig.subnetIds",
}
_HARM = (
    "Its nodes may start with no way out, and fail to join or to pull images. "
    "On destroy the route can go first, and cut controllers off before they have cleaned up."
)


def find(stack: Stack) -> Verdicts:
    egress = _Egress(stack)
    for token, path in _SUBNET_INPUTS.items():
        for subject in stack.graph.of_type(token):
            starts_nodes = is_true(subject.get("computeConfig", "enabled")) or stack.clusters.of(subject)
            if starts_nodes and (needs := not_awaited(subject, egress.egress_path(subject, path))):
                yield Race(subject, needs, _HARM)


class _Egress:
    def __init__(self, stack: Stack) -> None:
        self._references = references = stack.references
        defaults = [route for route in stack.graph.of_type(types.ROUTE) if _is_default_route(route.inputs)]
        self._routes = references.group(defaults, "routeTableId", types.ROUTE_TABLE)
        self._associations = references.group(stack.graph.of_type(types.ROUTE_ASSOCIATION), "subnetId", types.SUBNET)

    def egress_path(self, resource: Resource, path: str) -> list[Resource]:
        """The associations and routes from a resource's subnets to the internet, through a NAT gateway or not."""
        steps, gateways = self._leg(self._references.identities(resource, path, types.SUBNET))
        for gateway in gateways:
            steps += self._leg(self._references.identities(gateway, "subnetId", types.SUBNET))[0]
        return steps

    def _leg(self, subnets: set[Hashable]) -> tuple[list[Resource], list[Resource]]:
        references = self._references
        steps, gateways = [], []
        for association in self._associations.find(subnets):
            tables = references.targets(association, "routeTableId", types.ROUTE_TABLE)
            routes = self._routes.find(references.identities(association, "routeTableId", types.ROUTE_TABLE))
            if routes or any(_is_default_route(route) for table in tables for route in items(table.inputs, "routes")):
                steps += [association, *routes]
                gateways += [
                    g for route in routes for g in references.targets(route, "natGatewayId", types.NAT_GATEWAY)
                ]
                gateways += [g for table in tables for g in references.targets(table, "routes", types.NAT_GATEWAY)]
        return steps, gateways


def _is_default_route(route: Any) -> bool:
    everywhere = "0.0.0.0/0" in (dig(route, "destinationCidrBlock"), dig(route, "cidrBlock"))
    return everywhere and bool(dig(route, "natGatewayId") or dig(route, "gatewayId"))


RULE = Rule(
    "nodes-before-egress",
    "advisory",
    find,
    summary="Nodes depend on their subnets, but not on the routes from those subnets to the internet.",
    why="""
        A node pool refers to its subnets, but never to their route tables or NAT gateways. On create, the control plane
        usually takes long enough to hide the missing dependency. On destroy, Pulumi deletes the routes at once, while
        controllers on the nodes still need the routes to clean up.

        The rule follows the whole path to the internet, including the routes of the NAT gateway's own subnet. With EKS
        Auto Mode, the cluster itself must depend on the routes.
    """,
    silent=(
        "Another stack creates the network.",
        "The subnet has no default route, or its default route leads to a transit gateway.",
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
