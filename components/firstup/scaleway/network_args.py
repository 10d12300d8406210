"""The description of a Scaleway private network."""

from typing import TYPE_CHECKING, Annotated, Self, Unpack

from pydantic import model_validator

from firstup.scaleway.values import Id, NetworkCidr, Zone
from firstup.spec import Args, Input, Invalid, Switch
from firstup.spec.values import UpperCase, matching

if TYPE_CHECKING:
    from firstup.scaleway.dicts import ScalewayGatewayArgsDict, ScalewayNetworkArgsDict

GatewayType = Annotated[str, UpperCase, matching(r"VPC-GW-[A-Z]+", "a gateway's type, like VPC-GW-S")]


class ScalewayGatewayArgs(Switch):
    """The Scaleway Public Gateway through which nodes without a public address reach the internet.

    The short form is `true` or `false`.

    Example:
        ```python
        firstup.ScalewayGatewayArgs(type="VPC-GW-M", zone="fr-par-2")
        ```
    """

    type: Input[GatewayType] = "VPC-GW-S"
    """The gateway's commercial type."""
    zone: Input[Zone] | None = None
    """The gateway's zone. The default is the Scaleway provider's zone if that offers gateways, or else the region's
    first zone."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[ScalewayGatewayArgsDict]) -> None: ...


class ScalewayNetworkArgs(Args):
    """A Scaleway Private Network: a new one or, if you give `private_network_id`, an existing one.

    Example:
        ```python
        firstup.ScalewayNetworkArgs(cidr="172.16.0.0/22", gateway=True)
        ```
    """

    private_network_id: Input[Id] | None = None
    """The ID of an existing Private Network. firstup refuses a change, because the change would replace the cluster."""
    cidr: Input[NetworkCidr] | None = None
    """The address range of a new network, from a /20 to a /29. By default Scaleway picks a /22. firstup refuses a
    change."""
    vpc_id: Input[Id] | None = None
    """The ID of the VPC that holds a new network. The default is the project's default VPC. firstup refuses a
    change."""
    gateway: ScalewayGatewayArgs | None = None
    """The Public Gateway for nodes without a public address. By default a new network gets a gateway if one of the
    cluster's pools is `private`, and firstup assumes that an existing network has its own."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[ScalewayNetworkArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _new_or_existing(self) -> Self:
        for key in ("cidr", "vpc_id"):
            if self.private_network_id is not None and getattr(self, key) is not None:
                raise Invalid("describes a new network, but `private_network_id` an existing one. Keep one.", key)
        return self
