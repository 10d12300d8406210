"""The description of a Scaleway private network."""

from typing import Annotated, Self

from pydantic import model_validator

from firstup.scaleway.values import Id, Zone
from firstup.spec import Args, Input, Invalid, Switch
from firstup.spec.values import Cidr, UpperCase, matching

GatewayType = Annotated[str, UpperCase, matching(r"VPC-GW-[A-Z]+", "a gateway's type, like VPC-GW-S")]


class ScalewayGatewayArgs(Switch):
    """The public gateway through which nodes without a public address get out. Short form: `true` or `false`."""

    type: Input[GatewayType] = "VPC-GW-S"
    zone: Input[Zone] | None = None
    """By default the provider's, or the region's first."""


class ScalewayNetworkArgs(Args):
    """A new private network or, given `private_network_id`, an existing one."""

    private_network_id: Input[Id] | None = None
    """A change is refused, since it would replace the cluster."""
    cidr: Input[Cidr] | None = None
    """The range of a new network. By default Scaleway picks a /22. A change is refused."""
    vpc_id: Input[Id] | None = None
    """The VPC of a new network. By default the project's default one. A change is refused."""
    gateway: ScalewayGatewayArgs | None = None
    """By default a new network gets one if a pool is private, and an existing one is taken to have its own."""

    @model_validator(mode="after")
    def _new_or_existing(self) -> Self:
        for key in ("cidr", "vpc_id"):
            if self.private_network_id is not None and getattr(self, key) is not None:
                raise Invalid("describes a new network, but `private_network_id` an existing one. Keep one.", key)
        return self
