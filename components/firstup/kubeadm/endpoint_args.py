"""The description of the address at which a kubeadm cluster's API server is reached."""

import ipaddress
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, Unpack

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstup.clusters.allow_list import AllowListArgs
from firstup.dns.args import DnsZoneArgs
from firstup.dns.names import is_within
from firstup.dns.values import NameServer
from firstup.kubeadm.config import API_PORT
from firstup.kubeadm.host_args import Ipv4
from firstup.spec import Input, Invalid, known
from firstup.spec.concealed import revealed
from firstup.spec.values import Cidr
from firstup.ssh.args import Port

if TYPE_CHECKING:
    from firstup.kubeadm.dicts import KubeadmEndpointArgsDict

# The root zone has none of these, and the last is set aside for homes.
_NEVER_PUBLIC = ("internal", "intranet", "private", "corp", "lan", "local", "localdomain", "home", "home.arpa")


def _looks_internal(name: object) -> bool:
    return isinstance(name, str) and ("." not in name or any(is_within(name, end) for end in _NEVER_PUBLIC))


def _not_ipv6(text: str) -> str:
    if ":" in text:
        raise ValueError("must be a DNS name or an IPv4 address, since the hosts' addresses are IPv4.")
    return text


NameOrIpv4 = Annotated[NameServer, AfterValidator(_not_ipv6)]
Addresses = Annotated[
    list[Input[Ipv4]],
    Field(min_length=1),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


class KubeadmEndpointArgs(AllowListArgs):
    """The address of a kubeadm cluster's API server. The short form is `name`, or `name:port`.

    Example:
        ```python
        firstup.KubeadmEndpointArgs(name="k8s.example.com", dns={"backend": "route53", "zone": "example.com"})
        ```
    """

    synonyms: ClassVar[Mapping[str, str]] = {"values": "addresses"}

    name: Input[NameOrIpv4] | None = None
    """The API server's DNS name or IPv4 address, which cannot change once the cluster exists. On EC2 the default is the
    load balancer's DNS name. Existing hosts require this key."""
    port: Port = API_PORT
    """The port on which the load balancer or your own proxy listens, which cannot change once the cluster exists. The
    controllers themselves always listen on port 6443."""
    addresses: Addresses | None = None
    """The IPv4 addresses that `name` must resolve to, such as a virtual IP or your own proxy. With `dns`, they are the
    record's values in place of the controllers or the load balancer."""
    private: bool | None = None
    """Whether `name` is missing from public DNS, so that only the resolvers of the hosts and of the machine that runs
    Pulumi know it. Without `dns`, the default is true for a name with one label or an ending like `.internal`."""
    dns: DnsZoneArgs | None = None
    """The zone in which firstup creates the record for `name`. Without a zone, you must make `name` resolve to the
    controllers yourself."""
    internal: bool = False
    """On EC2, whether the load balancer has only private addresses."""
    allow: Annotated[list[Input[Cidr]], Field(min_length=1)] | None = None
    """On EC2, the address ranges that may connect to the load balancer. By default anyone may connect to a public load
    balancer, and only private ranges to an `internal` one."""
    reachable: bool = True
    """Whether the machine that runs Pulumi can connect to the API server. If it is false, firstup does not wait for
    nodes or pods to be Ready."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KubeadmEndpointArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        parts = re.fullmatch(r"([^:]+):(\d+)", shorthand.strip()) if isinstance(shorthand, str) else None
        return {"name": parts[1], "port": int(parts[2])} if parts else {"name": shorthand}

    @property
    def ip_address(self) -> str | None:
        """`name`, if it is known to be an address."""
        try:
            return str(ipaddress.IPv4Address(name)) if isinstance(name := revealed(self.name), str) else None
        except ValueError:
            return None

    @property
    def is_in_public_dns(self) -> bool:
        """Whether a name that the user manages can be awaited at its zone's own servers."""
        is_private = _looks_internal(revealed(self.name)) if self.private is None else self.private
        return not (self.ip_address or is_private)

    @model_validator(mode="after")
    def _keys_fit_the_name(self) -> Self:
        for key in ("dns", "addresses"):
            if getattr(self, key) and self.ip_address:
                raise Invalid("applies to a DNS name, and `name` is an IP address. Remove it.", key)
        if self.addresses and self.name is None:
            raise Invalid("is required with `addresses`. Give the DNS name that leads to them.", "name")
        if self.private and self.dns and self.dns.backend == "scaleway":
            raise Invalid("cannot be set, since Scaleway DNS has no private zones. Remove it.", "private")
        return self

    @model_validator(mode="after")
    def _name_is_in_zone(self) -> Self:
        if self.dns and self.name is None:
            raise Invalid("is required with `dns`. Give the whole name, like k8s.example.com.", "name")
        name, zone = known(self.name), known(self.dns.zone) if self.dns else None
        if name and zone and not is_within(name, zone):
            raise Invalid(f"is not in the zone {zone}. Give the whole name.", "name")
        return self
