"""Route tables, routes and associations."""

from firstup_sandbox.plugins.aws.ec2 import Ec2Resource
from firstup_sandbox.plugins.aws.resource import capitalise, uncapitalise
from firstup_sandbox.plugins.values import Properties

_TARGETS = ("gatewayId", "natGatewayId", "transitGatewayId", "egressOnlyGatewayId", "vpcPeeringConnectionId")
_DESTINATIONS = {"cidrBlock": "destinationCidrBlock", "ipv6CidrBlock": "destinationIpv6CidrBlock"}


def _destination(route: Properties) -> Properties:
    """Inline routes spell it in the short way, Route resources in the long."""
    named = {long: route.get(short) or route.get(long) for short, long in _DESTINATIONS.items()}
    return dict(capitalise({key: value for key, value in named.items() if value}))


def _target(route: Properties) -> Properties:
    spelled = {"egressOnlyGatewayId": "egressOnlyInternetGatewayId"}
    return dict(capitalise({spelled.get(key, key): route[key] for key in _TARGETS if route.get(key)}))


class RouteTable(Ec2Resource):
    type, noun = "aws:ec2/routeTable:RouteTable", "route-table"
    replaced_on = ("vpcId",)
    computed = ("arn", "ownerId")

    def create(self) -> str:
        reply = self.api.create_route_table(VpcId=self.inputs["vpcId"], **self.tagging)
        return str(reply["RouteTable"]["RouteTableId"])

    def finish_create(self) -> None:
        self.update()

    def update(self) -> None:
        if "routes" not in self.inputs:
            return
        old, new = self.old.get("routes", []), self.inputs["routes"]
        for route in (route for route in old if route not in new):
            self.api.delete_route(RouteTableId=self.id, **_destination(route))
        for route in (route for route in new if route not in old):
            self.api.create_route(RouteTableId=self.id, **_destination(route), **_target(route))

    def observe(self) -> Properties:
        (table,) = self.api.describe_route_tables(RouteTableIds=[self.id])["RouteTables"]
        return self.identity | uncapitalise(table, "vpcId")

    def delete(self) -> None:
        self.api.delete_route_table(RouteTableId=self.id)


class Route(Ec2Resource):
    type = "aws:ec2/route:Route"
    replaced_on = ("routeTableId", *_DESTINATIONS.values())
    computed = ("state", "origin")
    has_tags = False
    minutes = (5, 2, 5)

    @property
    def _key(self) -> Properties:
        return {"RouteTableId": self.inputs["routeTableId"], **_destination(self.inputs)}

    def create(self) -> str:
        self.api.create_route(**self._key, **_target(self.inputs))
        return "r-" + "_".join(self._key.values())

    def update(self) -> None:
        self.api.replace_route(**self._key, **_target(self.inputs))

    def observe(self) -> Properties | None:
        (table,) = self.api.describe_route_tables(RouteTableIds=[self.inputs["routeTableId"]])["RouteTables"]
        routes = (route for route in table["Routes"] if _destination(self.inputs).items() <= route.items())
        return next((uncapitalise(route, *self.computed, *_TARGETS) for route in routes), None)

    def delete(self) -> None:
        self.api.delete_route(**self._key)


class RouteTableAssociation(Ec2Resource):
    type = "aws:ec2/routeTableAssociation:RouteTableAssociation"
    # The real provider moves an association in place, which changes its id; a plugin cannot say that in an update.
    replaced_on = ("subnetId", "gatewayId", "routeTableId")
    deletes_first = True
    has_tags = False

    def create(self) -> str:
        given = capitalise({key: self.inputs[key] for key in self.replaced_on if key in self.inputs})
        return str(self.api.associate_route_table(**given)["AssociationId"])

    def observe(self) -> Properties | None:
        links = (link for table in self.api.describe_route_tables()["RouteTables"] for link in table["Associations"])
        own = (link for link in links if link["RouteTableAssociationId"] == self.id)
        return next((uncapitalise(link, "subnetId", "routeTableId") for link in own), None)

    def delete(self) -> None:
        self.api.disassociate_route_table(AssociationId=self.id)
