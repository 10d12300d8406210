"""The description of an AWS network, and how a range is cut into subnets."""

import ipaddress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from firstup.aws.values import Distinct, SubnetIds
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.ranges import require_apart
from firstup.spec.values import AnyCase, Cidr, LowerCase, Positive, matching

DEFAULT_CIDR = "10.0.0.0/16"
_DEFAULT_ZONES = 3
_MAX_ZONES = 6
_FOR_EXISTING = ("vpc_id", "subnet_ids", "control_plane_subnet_ids", "public_subnet_ids")


def _vpc_sized(cidr: str) -> str:
    if not 16 <= ipaddress.IPv4Network(cidr).prefixlen <= 22:
        raise ValueError("must be between /16 and /22: AWS allows no larger VPC, and a smaller one holds no subnets.")
    return cidr


Zone = Annotated[str, LowerCase, matching(r"[a-z]{2,4}(-[a-z]+)+-\d[a-z]", "an availability zone, like eu-west-1a")]


class AwsNetworkArgs(Args):
    """A new VPC or, given `subnet_ids`, an existing one."""

    cidr: Input[Annotated[Cidr, AfterValidator(_vpc_sized)]] = DEFAULT_CIDR
    """The VPC's range, /16 to /22. A change of any range or zone is refused, since it would replace subnets."""
    zone_count: Annotated[Positive, Field(le=_MAX_ZONES)] | None = None
    """How many of the region's zones to use; 3 if no list says otherwise. EKS fixes a cluster's zones for life."""
    zones: Annotated[list[Input[Zone]], Field(min_length=1, max_length=_MAX_ZONES), Distinct] | None = None
    """The zones by name. Subnets are numbered in this order, so only append."""
    private_cidrs: list[Input[Cidr]] | None = None
    """One per zone. By default each is an eighth of the VPC."""
    public_cidrs: list[Input[Cidr]] | None = None
    """One per zone. By default they share the VPC's last eighth."""
    control_plane_cidrs: list[Input[Cidr]] | None = None
    """One per zone, for subnets with no route out that hold just the control plane. A /28 each is enough."""
    nat: Annotated[Literal["per-zone", "single"], AnyCase] = "per-zone"
    """One NAT gateway in each zone, or one for all."""

    vpc_id: Input[Annotated[str, matching(r"vpc-\w+", "a VPC's ID, like vpc-0a1b2c3d")]] | None = None
    """Of an existing VPC. Looked up from the subnets if left out."""
    subnet_ids: SubnetIds | None = None
    """Existing subnets for the nodes. They need a route out."""
    control_plane_subnet_ids: SubnetIds | None = None
    """Existing subnets for the control plane; by default `subnet_ids`."""
    public_subnet_ids: SubnetIds | None = None
    """Existing public subnets, passed on as an output."""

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
