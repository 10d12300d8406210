"""The way out of AWS subnets."""

import re
from collections.abc import Hashable
from typing import Any

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN, dig, items
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

# What a route can lead to that stands in a subnet, and so needs that subnet's routes too.
_IN_SUBNETS = {
    "natGatewayId": types.NAT_GATEWAY,
    "networkInterfaceId": types.NETWORK_INTERFACE,
    "instanceId": types.INSTANCE,
}
_EXITS = (*_IN_SUBNETS, "gatewayId", "transitGatewayId", "vpcEndpointId", "coreNetworkArn")
_TABLES = (types.ROUTE_TABLE, types.DEFAULT_ROUTE_TABLE)
_NODES_CALL = re.compile(r"\.(ec2|ecr\.api|ecr\.dkr|s3|sts)$")


class Egress:
    def __init__(self, stack: Stack) -> None:
        self._references = references = stack.references
        of_type = stack.graph.of_type
        defaults = [route for route in of_type(types.ROUTE) if _is_default_route(route.inputs)]
        self._routes = references.group(defaults, "routeTableId", *_TABLES)
        self._associations = references.group(of_type(types.ROUTE_ASSOCIATION), "subnetId", types.SUBNET)
        self._main_associations = references.group(of_type(types.MAIN_ROUTE_ASSOCIATION), "vpcId", types.VPC)
        self._main_tables = references.group(of_type(types.DEFAULT_ROUTE_TABLE), "defaultRouteTableId", types.VPC)
        self._main_routes = references.group(defaults, "routeTableId", types.VPC)
        endpoints = [r for r in of_type(types.VPC_ENDPOINT) if _NODES_CALL.search(r.text("serviceName"))]
        self._endpoints = references.group(endpoints, "vpcId", types.VPC)

    def path(self, resource: Resource, subnets_input: str) -> list[Resource]:
        """The associations and routes from a resource's subnets to the internet, or else its VPC endpoints."""
        subnets = self._references.identities(resource, subnets_input, types.SUBNET)
        steps, exits = self._leg(subnets)
        for gateway in exits:
            steps += self._leg(self._references.identities(gateway, "subnetId", types.SUBNET))[0]
        if steps or any(map(self._hides_routes, self._associations.find(subnets))):
            return steps
        return self._endpoints.find(self._vpcs(subnets))

    def _leg(self, subnets: set[Hashable]) -> tuple[list[Resource], list[Resource]]:
        """What to wait for, and what stands where the routes end."""
        references = self._references
        vpcs = self._vpcs({subnet for subnet in subnets if not self._associations.find([subnet])})
        main_associations = self._main_associations.find(vpcs)
        steps, tables = [], []
        for association in self._associations.find(subnets) + main_associations:
            own = references.targets(association, "routeTableId", *_TABLES)
            routes = self._routes.find(references.identities(association, "routeTableId", *_TABLES))
            if routes or any(map(_has_default_route, own)):
                steps += [association, *routes]
                tables += own
        if not main_associations:
            main = self._main_tables.find(vpcs)
            steps += [*filter(_has_default_route, main), *self._routes.find(main), *self._main_routes.find(vpcs)]
        inputs = [(holder, name) for holder in steps + tables for name in (*_IN_SUBNETS, "routes")]
        return steps, [
            end for holder, name in inputs for end in references.targets(holder, name, *_IN_SUBNETS.values())
        ]

    def _vpcs(self, subnets: set[Hashable]) -> list[Resource]:
        own = [subnet for subnet in subnets if isinstance(subnet, Resource) and not subnet.is_external]
        return [vpc for subnet in own for vpc in self._references.targets(subnet, "vpcId", types.VPC)]

    def _hides_routes(self, association: Resource) -> bool:
        tables = self._references.targets(association, "routeTableId", *_TABLES)
        return not tables or any(table.get("routes") is HIDDEN for table in tables)


def _has_default_route(table: Resource) -> bool:
    return any(map(_is_default_route, items(table.inputs, "routes")))


def _is_default_route(route: Any) -> bool:
    if "::/0" in (dig(route, "destinationIpv6CidrBlock"), dig(route, "ipv6CidrBlock")):
        return bool(dig(route, "egressOnlyGatewayId"))
    everywhere = "0.0.0.0/0" in (dig(route, "destinationCidrBlock"), dig(route, "cidrBlock"))
    return everywhere and any(dig(route, name) for name in _EXITS)
