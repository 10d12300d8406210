from collections.abc import Hashable
from typing import Any

from firstup_policies.graph import Resource
from firstup_policies.graph.values import dig, is_true, items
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
    summary="Nodes wait for their subnets, but not for the routes that lead out of them.",
    why="""
        A pool names subnets, never their route tables or NAT gateways. The control plane usually takes long enough to
        hide that on create. On destroy the routes go at once. The rule follows the whole way out, through the NAT
        gateway's own subnet. On Auto Mode it is the cluster that has to wait.
    """,
    silent=(
        "if the network is in another stack",
        "for subnets with no default route, or one to a transit gateway",
        "if the cluster already waits for the routes",
    ),
    example="""
          vpc = aws.ec2.Vpc("shop", cidr_block="10.8.0.0/16")
          subnet = aws.ec2.Subnet("inner", vpc_id=vpc.id, cidr_block="10.8.1.0/24")
          way_out = {"cidr_block": "0.0.0.0/0", "nat_gateway_id": "nat-0123"}
          table = aws.ec2.RouteTable("inner", vpc_id=vpc.id, routes=[way_out])
          routed = aws.ec2.RouteTableAssociation("inner", subnet_id=subnet.id, route_table_id=table.id)
        - node_group("workers", eks("shop"), subnet_ids=[subnet.id])
        + node_group("workers", eks("shop"), after(routed), subnet_ids=[subnet.id])
    """,
)
