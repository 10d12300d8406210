"""The description of an AWS network, and how a range is cut into subnets."""

import ipaddress
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import AfterValidator, Field, model_validator

from firstup.aws.values import Distinct, SubnetIds
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.ranges import require_apart
from firstup.spec.values import AnyCase, Cidr, LowerCase, Positive, matching

if TYPE_CHECKING:
    from firstup.aws.dicts import AwsNetworkArgsDict

DEFAULT_CIDR = "10.0.0.0/16"
_DEFAULT_ZONES = 3
_MAX_ZONES = 6
_NOT_FOR_VPCS = ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4")
_FOR_EXISTING = ("vpc_id", "subnet_ids", "control_plane_subnet_ids", "public_subnet_ids")


def _vpc_sized(cidr: str) -> str:
    if not 16 <= ipaddress.IPv4Network(cidr).prefixlen <= 22:
        raise ValueError("must be between /16 and /22: AWS allows no larger VPC, and a smaller one holds no subnets.")
    if any(ipaddress.IPv4Network(cidr).subnet_of(ipaddress.IPv4Network(block)) for block in _NOT_FOR_VPCS):
        raise ValueError("is a range that AWS allows no VPC to have. Use a private one, like 10.0.0.0/16.")
    return cidr


def _subnet_sized(cidr: str) -> str:
    if not 16 <= ipaddress.IPv4Network(cidr).prefixlen <= 28:
        raise ValueError("must be between /16 and /28, like every subnet in AWS.")
    return cidr


SubnetCidr = Annotated[Cidr, AfterValidator(_subnet_sized)]


Zone = Annotated[str, LowerCase, matching(r"[a-z]{2,4}(-[a-z]+)+-\d[a-z]", "an availability zone, like eu-west-1a")]
EndpointService = Annotated[str, LowerCase, matching(r"[a-z0-9][a-z0-9.-]*", "an AWS service, like s3 or ecr.api")]


class AwsNetworkArgs(Args):
    """An AWS network: a new VPC or, if you give `subnet_ids`, an existing VPC.

    Example:
        ```python
        firstup.AwsNetworkArgs(cidr="10.20.0.0/16", zone_count=2, nat="single")
        ```
    """

    cidr: Input[Annotated[Cidr, AfterValidator(_vpc_sized)]] = DEFAULT_CIDR
    """The address range of a new VPC, from /16 to /22. firstup refuses a change to any range or zone, because the
    change would replace subnets."""
    zone_count: Annotated[Positive, Field(le=_MAX_ZONES)] | None = None
    """How many of the region's availability zones a new VPC uses. The default is the length of `zones` or of a list of
    ranges, and otherwise 3. EKS fixes a cluster's zones when it creates the cluster."""
    zones: Annotated[list[Input[Zone]], Field(min_length=1, max_length=_MAX_ZONES), Distinct] | None = None
    """The names of the availability zones of a new VPC. Subnets are numbered in this order, so add zones only at the
    end."""
    private_cidrs: list[Input[SubnetCidr]] | None = None
    """The ranges of the private subnets, one for each zone. By default each is an eighth of the VPC."""
    public_cidrs: list[Input[SubnetCidr]] | None = None
    """The ranges of the public subnets, one for each zone. By default they share the last eighth of the VPC."""
    control_plane_cidrs: list[Input[SubnetCidr]] | None = None
    """The ranges of extra subnets, one for each zone, that hold only the control plane and have no route to the
    internet. A /28 each is enough. By default the control plane uses the private subnets."""
    nat: Annotated[Literal["per-zone", "single", "none"], AnyCase] = "per-zone"
    """Whether a new VPC has one NAT gateway in each zone, a single one for all zones, or none. With `none`, the private
    subnets cannot reach the internet, and the VPC gets the endpoints that EKS nodes need."""
    endpoints: Annotated[list[EndpointService], Distinct] = Field(default_factory=list)
    """More AWS services that get a VPC endpoint in a new VPC, like `s3` or `logs`. You can also give a service's full
    name."""
    ipv6: bool = False
    """Whether a new VPC and its subnets also have IPv6 addresses. An EKS cluster with `ip_family: ipv6` turns this on.
    firstup refuses a change."""

    vpc_id: Input[Annotated[str, matching(r"vpc-\w+", "a VPC's ID, like vpc-0a1b2c3d")]] | None = None
    """The ID of an existing VPC. By default firstup looks it up from `subnet_ids`."""
    subnet_ids: SubnetIds | None = None
    """The IDs of existing subnets for the nodes. The subnets need a route to the internet."""
    control_plane_subnet_ids: SubnetIds | None = None
    """The IDs of existing subnets for the control plane. The default is `subnet_ids`."""
    public_subnet_ids: SubnetIds | None = None
    """The IDs of existing public subnets, which firstup passes on as an output. A kubeadm cluster puts its public load
    balancer and its bastion in them."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[AwsNetworkArgsDict]) -> None: ...

    @property
    def is_existing(self) -> bool:
        return self.subnet_ids is not None

    @property
    def size(self) -> int:
        """The number of zones of a new VPC."""
        listed = self.zones or self.private_cidrs or self.public_cidrs or self.control_plane_cidrs
        return self.zone_count or (len(listed) if listed else _DEFAULT_ZONES)

    @model_validator(mode="after")
    def _new_or_existing(self) -> Self:
        for_existing = [key for key in _FOR_EXISTING if key in self.model_fields_set]
        for_new = sorted(self.model_fields_set - set(_FOR_EXISTING))
        if for_existing and for_new:
            raise Invalid(f"describes a new VPC, but `{for_existing[0]}` an existing one. Keep one kind.", for_new[0])
        if for_existing and not self.is_existing:
            raise Invalid("is required for an existing VPC. List the private subnets for the nodes.", "subnet_ids")
        return self

    @model_validator(mode="after")
    def _subnets_fit(self) -> Self:
        for key in ("zones", "private_cidrs", "public_cidrs", "control_plane_cidrs"):
            if (listed := getattr(self, key)) is not None and len(listed) != self.size:
                raise Invalid(f"has {len(listed)} item(s) for {self.size} zone(s). Give one per zone.", key)
        if not (vpc := known(self.cidr)):
            return self
        ranges: dict[tuple[str | int, ...], Any] = {}
        # Defaults first, so that an overlap is reported on the key that the user wrote.
        for tier in sorted(("private", "public"), key=lambda tier: getattr(self, f"{tier}_cidrs") is not None):
            listed = getattr(self, f"{tier}_cidrs") or [subnet_cidr(vpc, tier, zone) for zone in range(self.size)]
            ranges |= {(f"{tier}_cidrs", zone): cidr for zone, cidr in enumerate(listed)}
        ranges |= {("control_plane_cidrs", zone): cidr for zone, cidr in enumerate(self.control_plane_cidrs or [])}
        for path, cidr in ranges.items():
            if known(cidr) and not ipaddress.IPv4Network(cidr).subnet_of(ipaddress.IPv4Network(vpc)):
                raise Invalid(f"{cidr} lies outside the VPC ({vpc}). Move it inside, or change `cidr`.", *path)
        require_apart(ranges)
        return self


def subnet_cidr(vpc: str, tier: str, zone: int) -> str:
    """A private subnet is an eighth of the VPC, the public ones share the last, and the seventh stays free."""
    eighths = list(ipaddress.IPv4Network(vpc).subnets(prefixlen_diff=3))
    return str(eighths[zone] if tier == "private" else list(eighths[-1].subnets(prefixlen_diff=3))[zone])
