"""A VPC with private subnets behind NAT, or a view of an existing one."""

import ipaddress
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup._pulumi.secret_tags import guarding_tags
from firstup.aws.identity import identity_of
from firstup.aws.network_args import AwsNetworkArgs, subnet_cidr
from firstup.aws.network_keys import LOSS, fixed_keys
from firstup.aws.vpc_endpoints import FOR_NODES, make_endpoints
from firstup.aws.zones import zone_names
from firstup.errors import ConfigError
from firstup.gates.guard import DataLossGuard
from firstup.spec import parse

if TYPE_CHECKING:
    from firstup.aws.dicts import AwsNetworkArgsDict

_ANYWHERE = "0.0.0.0/0"
_FIRST_IPV6_BLOCK = {"private": 0, "public": 16, "control-plane": 32}
# The load balancer controller finds its subnets by these.
_ROLE_TAGS = {"public": {"kubernetes.io/role/elb": "1"}, "private": {"kubernetes.io/role/internal-elb": "1"}}


class AwsNetwork(pulumi.ComponentResource):
    """A new VPC with private subnets behind NAT gateways, or a view of an existing VPC.

    The subnet IDs do not depend on the NAT gateways, so that a control plane can start while those are created. Nodes
    must wait for `egress`.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `AwsNetworkArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        tags: AWS tags for the network's resources.
        private_subnet_tags: More tags for the private subnets of a new VPC.
        in_cluster: Set only by a cluster that creates its own network. Keys that cannot change later then stay free to
            change until that cluster exists.
        **fields: Keys of `AwsNetworkArgs`, which override the same keys in `args`.

    Example:
        ```python
        network = firstup.AwsNetwork("shared", cidr="10.20.0.0/16", nat="single")
        firstup.EksCluster("shop", version="1.36", network=network, node_pools={"system": {}})
        ```
    """

    args: AwsNetworkArgs
    """The network's validated settings."""
    vpc_id: pulumi.Output[str]
    """The VPC's ID."""
    subnet_ids: pulumi.Output[list[str]]
    """The IDs of the private subnets, for nodes."""
    control_plane_subnet_ids: pulumi.Output[list[str]]
    """The IDs of the subnets for the control plane."""
    public_subnet_ids: pulumi.Output[list[str]]
    """The IDs of the public subnets."""
    egress: list[pulumi.Resource]
    """Every resource on the routes from the private subnets to the internet and to AWS."""
    public_routes: list[pulumi.Resource]
    """The resources in `egress` that the public subnets need."""
    nat_addresses: list[pulumi.Output[str]]
    """The public addresses from which the private subnets connect. The list is empty for an existing VPC."""
    before_nat: list[pulumi.Resource]
    """Internal: the last step before a NAT gateway, if the network has one."""
    guard: DataLossGuard
    """Internal: refuses the edits that would replace the network."""
    cluster_name: str | None = None
    """Internal: an EKS cluster in this network, through which the guard finds a VPC that it has no record of."""

    def __init__(
        self,
        name: str,
        args: "AwsNetworkArgs | AwsNetworkArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        tags: pulumi.Input[Mapping[str, pulumi.Input[str]]] | None = None,
        private_subnet_tags: Mapping[str, pulumi.Input[str]] | None = None,
        in_cluster: bool = False,
        **fields: "Unpack[AwsNetworkArgsDict]",
    ) -> None:
        self.args = parse(AwsNetworkArgs, args, fields, where=name)
        super().__init__("firstup:aws:Network", name, None, guarding_tags(opts))
        self._prefix, self._user_tags = name, pulumi.Output.from_input(tags or {})
        self._private_tags = private_subnet_tags or {}
        self.egress, self.public_routes, self.nat_addresses, self.before_nat = [], [], [], []
        zones = [] if self.args.is_existing else self.args.zones or self._first_zones()
        path = "network." if in_cluster else ""
        keys = {path + key: fixed for key, fixed in fixed_keys(self.args, zones).items()}
        lookup = None if self.args.is_existing else self._lookup(path)
        self.guard = DataLossGuard(name, self, keys, part="network", loss=LOSS, lookup=lookup)
        if self.args.is_existing:
            self._describe_existing()
        else:
            self._create(zones)
        if not in_cluster:
            self.guard.arm(self)
        self.register_outputs(
            {"vpcId": self.vpc_id, "subnetIds": self.subnet_ids, "publicSubnetIds": self.public_subnet_ids}
        )

    async def _lookup(self, path: str) -> dict[str, Any]:
        await self.urn.future()  # By then the program has made the cluster too.
        where = {
            "lookup": "eks-network",
            "identity": identity_of(self),
            "cluster": self.cluster_name,
            "keyPrefix": path,
        }
        return where if self.cluster_name else {}

    def _describe_existing(self) -> None:
        args = self.args
        self.subnet_ids = _list(args.subnet_ids)
        self.control_plane_subnet_ids = _list(args.control_plane_subnet_ids or args.subnet_ids)
        self.public_subnet_ids = _list(args.public_subnet_ids or [])
        if args.vpc_id is not None:
            self.vpc_id = pulumi.Output.from_input(args.vpc_id)
        else:
            self.vpc_id = aws.ec2.get_subnet_output(
                id=self.subnet_ids[0], opts=pulumi.InvokeOptions(parent=self)
            ).vpc_id

    def _create(self, zones: Sequence[pulumi.Input[str]]) -> None:
        name = self._prefix
        self._vpc = vpc = aws.ec2.Vpc(
            name,
            cidr_block=self.args.cidr,
            # Nodes resolve the private API endpoint only with both.
            enable_dns_support=True,
            enable_dns_hostnames=True,
            assign_generated_ipv6_cidr_block=self.args.ipv6 or None,
            tags=self._tags(name),
            opts=self.guard.holding(child_of(self)),
        )
        self.guard.held.append(vpc)
        self.vpc_id = vpc.id
        public = [self._subnet("public", index, zone) for index, zone in enumerate(zones)]
        private = [self._subnet("private", index, zone) for index, zone in enumerate(zones)]

        gateway = aws.ec2.InternetGateway(name, vpc_id=vpc.id, tags=self._tags(name), opts=child_of(self))
        way_out = {"gateway_id": gateway.id}
        _, self.public_routes = self._route(f"{name}-public", public, way_out, way_out if self.args.ipv6 else None)
        self.egress += self.public_routes
        self.subnet_ids = self.control_plane_subnet_ids = _list([subnet.id for subnet in private])
        hosts = {"per-zone": public, "single": public[:1], "none": []}[self.args.nat]
        self._connect(private, [self._nat(f"{name}-nat-{index}", one, gateway) for index, one in enumerate(hosts)])

        self.public_subnet_ids = _list([subnet.id for subnet in public])
        if self.args.control_plane_cidrs:
            apart = [self._subnet("control-plane", index, zone) for index, zone in enumerate(zones)]
            self.control_plane_subnet_ids = _list([subnet.id for subnet in apart])

    def _connect(self, private: Sequence[aws.ec2.Subnet], nats: Sequence[aws.ec2.NatGateway]) -> None:
        name, tables, by_ipv6 = self._prefix, [], None
        if self.args.ipv6 and nats:
            gateway = aws.ec2.EgressOnlyInternetGateway(
                name, vpc_id=self.vpc_id, tags=self._tags(name), opts=child_of(self)
            )
            by_ipv6 = {"egress_only_gateway_id": gateway.id}
        for index, subnet in enumerate(private):
            by_ipv4 = {"nat_gateway_id": nats[index % len(nats)].id} if nats else None
            table, steps = self._route(f"{name}-private-{index}", [subnet], by_ipv4, by_ipv6)
            tables.append(table)
            self.egress += steps
        services = [*(() if nats else FOR_NODES), *self.args.endpoints]
        self.egress += make_endpoints(
            name, self, services, vpc=self._vpc, subnet_ids=self.subnet_ids, route_tables=tables, tags=self._tags
        )

    def _first_zones(self) -> list[pulumi.Output[str]]:
        def enough(names: Sequence[str]) -> list[str]:
            if len(names) < self.args.size:
                fix = f"this region has {len(names)} usable zones, not {self.args.size}. Set it to {len(names)}."
                raise ConfigError.at(f"{self._prefix}.network.zone_count", fix)
            return sorted(names)

        names = zone_names(self, only_with_eks=True).apply(enough)
        return [names[index] for index in range(self.args.size)]

    def _subnet(self, tier: str, index: int, zone: pulumi.Input[str]) -> aws.ec2.Subnet:
        name, listed = f"{self._prefix}-{tier}-{index}", getattr(self.args, f"{tier.replace('-', '_')}_cidrs")
        default = pulumi.Output.from_input(self.args.cidr).apply(lambda vpc: subnet_cidr(vpc, tier, index))
        # A zone that we picked stays, whatever the region lists later.
        opts = pulumi.ResourceOptions(parent=self, ignore_changes=None if self.args.zones else ["availabilityZone"])
        subnet = aws.ec2.Subnet(
            name,
            vpc_id=self.vpc_id,
            cidr_block=listed[index] if listed else default,
            availability_zone=zone,
            **(self._ipv6_settings(_FIRST_IPV6_BLOCK[tier] + index) if self.args.ipv6 else {}),
            tags=self._tags(name, {**_ROLE_TAGS.get(tier, {}), **(self._private_tags if tier == "private" else {})}),
            opts=self.guard.holding(opts),
        )
        self.guard.held.append(subnet)
        return subnet

    def _ipv6_settings(self, number: int) -> dict[str, Any]:
        def block(whole: str) -> str:
            return str(list(ipaddress.IPv6Network(whole).subnets(new_prefix=64))[number])

        return {"ipv6_cidr_block": self._vpc.ipv6_cidr_block.apply(block), "assign_ipv6_address_on_creation": True}

    def _nat(self, name: str, subnet: aws.ec2.Subnet, gateway: aws.ec2.InternetGateway) -> aws.ec2.NatGateway:
        # A NAT gateway fails in a VPC with no internet gateway, which in turn cannot go while an address is mapped.
        address = aws.ec2.Eip(name, domain="vpc", tags=self._tags(name), opts=child_of(self, gateway))
        self.nat_addresses.append(address.public_ip)
        self.before_nat = self.before_nat or [address]
        return aws.ec2.NatGateway(
            name, subnet_id=subnet.id, allocation_id=address.id, tags=self._tags(name), opts=child_of(self, gateway)
        )

    def _route(
        self, name: str, subnets: Sequence[aws.ec2.Subnet], by_ipv4: Any, by_ipv6: Any
    ) -> tuple[aws.ec2.RouteTable, list[pulumi.Resource]]:
        """Each way out is the target of a route, or None."""
        table = aws.ec2.RouteTable(name, vpc_id=self.vpc_id, tags=self._tags(name), opts=child_of(self))
        wanted = {
            name: by_ipv4 and {"destination_cidr_block": _ANYWHERE, **by_ipv4},
            f"{name}-ipv6": by_ipv6 and {"destination_ipv6_cidr_block": "::/0", **by_ipv6},
        }
        routes = [
            aws.ec2.Route(key, route_table_id=table.id, **route, opts=child_of(self))
            for key, route in wanted.items()
            if route
        ]
        links = [
            aws.ec2.RouteTableAssociation(
                subnet.pulumi_resource_name, subnet_id=subnet.id, route_table_id=table.id, opts=child_of(self)
            )
            for subnet in subnets
        ]
        return table, [*routes, *links]

    def _tags(self, name: str, more: Mapping[str, Any] | None = None) -> pulumi.Output[dict[str, Any]]:
        return self._user_tags.apply(lambda tags: {"Name": name, **(more or {}), **tags})


def _list(ids: Any) -> pulumi.Output[list[str]]:
    return pulumi.Output.from_input(ids).apply(list)
