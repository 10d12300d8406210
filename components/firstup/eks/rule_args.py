"""The description of a rule of an EKS cluster's security group."""

import ipaddress
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import AfterValidator, BeforeValidator, model_validator

from firstup.spec import Args, Input, Invalid
from firstup.spec.values import AnyCase, matching

if TYPE_CHECKING:
    from firstup.eks.dicts import SecurityGroupRuleArgsDict

_LAST_PORT = 65_535
_SOURCES = ("cidr", "security_group_id", "prefix_list_id")


def _range(given: str) -> str:
    try:
        return str(ipaddress.ip_network(given.strip()))
    except ValueError:
        raise ValueError("must be an IPv4 or IPv6 range, written from its first address, like 10.0.0.0/16.") from None


def _ports(given: Any) -> str:
    found = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", text := str(given).replace(" ", ""), re.ASCII)
    if not (found and int(found[1]) <= int(found[2] or found[1]) <= _LAST_PORT):
        raise ValueError(f"must be a port like 443, or a range like 30000-32767, up to {_LAST_PORT}.")
    return text


class SecurityGroupRuleArgs(Args):
    """Traffic that may enter the cluster's own security group, which the control plane and the nodes share.

    Set exactly one of `cidr`, `security_group_id` and `prefix_list_id`.

    Example:
        ```python
        firstup.SecurityGroupRuleArgs(ports=443, cidr="10.8.0.0/16")
        ```
    """

    ports: Annotated[str, BeforeValidator(_ports, json_schema_input_type=str | int)] | None = None
    """The port, like `443`, or the range of ports, like `30000-32767`. TCP and UDP require this key."""
    protocol: Annotated[Literal["tcp", "udp", "icmp", "icmpv6", "all"], AnyCase] = "tcp"
    """The protocol of the traffic."""
    cidr: Input[Annotated[str, AfterValidator(_range)]] | None = None
    """The IPv4 or IPv6 range that the traffic comes from."""
    security_group_id: Input[Annotated[str, matching(r"sg-\w+", "a security group's ID, like sg-0a1b2c3d")]] | None = (
        None
    )
    """The ID of the security group that the traffic comes from."""
    prefix_list_id: Input[Annotated[str, matching(r"pl-\w+", "a prefix list's ID, like pl-0a1b2c3d")]] | None = None
    """The ID of the prefix list that the traffic comes from."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[SecurityGroupRuleArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.model_fields_set.intersection(_SOURCES)) != 1:
            raise Invalid(f"needs exactly one of: {', '.join(_SOURCES)}. Give each source its own rule.")
        if self.protocol in ("tcp", "udp") and self.ports is None:
            raise Invalid("is required for TCP and UDP. Write it like 443 or 30000-32767.", "ports")
        if self.protocol not in ("tcp", "udp") and self.ports is not None:
            raise Invalid(f"has no meaning for the protocol `{self.protocol}`. Remove it.", "ports")
        return self
