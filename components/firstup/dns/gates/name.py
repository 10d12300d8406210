"""The gate on a DNS name."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, Self

import pulumi
from pydantic import model_validator

from firstup._support.status import Status
from firstup.dns.name_observer import NameObserver
from firstup.dns.names import is_within
from firstup.dns.network import Network
from firstup.dns.values import HostName, NameOrWildcard, NameServers, RecordType, Values, read_values, resolved_values
from firstup.gates.base import Check, Condition
from firstup.gates.loop import DNS
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.spec import Input, Invalid, known, parse

# Longer than the 15 minutes for which a resolver keeps a miss in a Route 53 zone.
NAME_TIMEOUT = timedelta(minutes=20)


@dataclass(frozen=True)
class Origin:
    """What the maker of a record knows about it."""

    cloud_status: str | None = None
    """What the cloud has said by the time the gate starts; relied on where the servers cannot be asked."""
    access: pulumi.Input[Mapping[str, Any]] | None = None
    """For a cloud that has more to say than that."""
    manual_records: pulumi.Input[Sequence[str]] | None = None
    """The lines that a person must enter."""
    old_values_linger: bool = False
    """Each value is a resource, and Pulumi deletes a dropped one only at the end of the run."""


class NameGateArgs(GateArgs):
    host: Input[NameOrWildcard]
    type: RecordType = "A"
    values: Values | None = None
    alias_of: Input[HostName] | None = None
    zone: Input[HostName] | None = None
    name_servers: NameServers | None = None
    private: Input[bool] = False
    resolver: bool = False
    poll_resolver: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        read_values(self.type, self.values)
        if self.type == "CNAME" and self.values is None:
            raise Invalid("is required for a CNAME. Give its target.", "values")
        if self.values is not None and self.alias_of is not None:
            raise Invalid("cannot be set beside `values`. Keep one.", "alias_of")
        if self.type == "TXT" and self.alias_of is not None:
            raise Invalid("applies only to addresses. Remove it, or change `type`.", "alias_of")
        if self.zone is None and (self.name_servers is not None or self.private is not False):
            raise Invalid("is required with `name_servers` or `private`. Name the zone that holds the host.", "zone")
        if (host := known(self.host)) and (zone := known(self.zone)) and not is_within(host, zone):
            raise Invalid(f"is not in the zone {zone}. Give the full name.", "host")
        return self

    def as_condition(self, where: str = "name", origin: Origin | None = None) -> Condition:
        origin = origin or Origin()
        values: Any = self.values or []
        is_plain = isinstance(values, list) and all(isinstance(value, str) for value in values)
        condition = {
            "name": self.host,
            "type": self.type,
            "values": sorted(read_values(self.type, values))
            if is_plain
            else resolved_values(self.type, values, where).apply(sorted),
            "aliasOf": self.alias_of,
            "zone": self.zone,
            "nameServers": self.name_servers or [],
            "private": self.private,
            "resolver": self.resolver,
            "pollResolver": self.poll_resolver,
            "cloudStatus": origin.cloud_status,
            "manualRecords": origin.manual_records,
            "oldValuesLinger": origin.old_values_linger,
        }
        return {key: value for key, value in condition.items() if value is not None}


class NameGate(Gate):
    """Waits until every authoritative name server that can be reached returns the right values for a DNS name.

    The gate asks no resolver about the DNS name before then, so that no resolver caches a miss.

    Args:
        name: The resource's name.
        host: The DNS name to wait for.
        type: The record's type.
        values: The addresses that the DNS name must have, the target of a CNAME, or texts that must be among its TXT
            values. By default any value will do.
        alias_of: The DNS name that `host` is an alias of, in place of `values`.
        zone: The zone that holds `host`. It is required with `name_servers` or `private`.
        name_servers: The DNS names or IP addresses of the zone's authoritative servers. By default the gate finds them.
        private: Whether the zone is missing from public DNS.
        resolver: Whether to also wait for this machine's resolver. Set it if this machine is about to use the DNS name.
        poll_resolver: Whether to poll this machine's resolver, which may cache a miss, where the authoritative servers
            cannot be reached.
        origin: What firstup's own components know about a record that they created. Leave it out.
        timeout: How long to wait, like `5m`. The default is 20 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what creates the record in `depends_on`.

    Example:
        ```python
        gate = firstup.NameGate("shop", host="shop.example.com", values=["192.0.2.1"], resolver=True)
        pulumi.export("url", gate.guard("https://shop.example.com"))
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        host: pulumi.Input[str],
        type: Literal["A", "AAAA", "CNAME", "TXT"] = "A",  # noqa: A002  # as DNS calls it
        values: pulumi.Input[Sequence[pulumi.Input[str]]] | None = None,
        alias_of: pulumi.Input[str] | None = None,
        zone: pulumi.Input[str] | None = None,
        name_servers: pulumi.Input[Sequence[pulumi.Input[str]]] | None = None,
        private: pulumi.Input[bool] = False,
        resolver: bool = False,
        poll_resolver: bool = False,
        origin: Origin | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        record = {"host": host, "type": type, "values": values, "alias_of": alias_of}
        place = {"zone": zone, "name_servers": name_servers, "private": private}
        args = parse(NameGateArgs, record | place, {"resolver": resolver, "poll_resolver": poll_resolver}, where=name)
        super().__init__(
            name,
            kind=NameCheck,
            condition=args.as_condition(name, origin),
            access=origin.access if origin else None,
            timeout=NAME_TIMEOUT if timeout is None else timeout,
            triggers=triggers,
            opts=opts,
        )


class NameCheck(Check):
    pace = DNS

    def run(self) -> Status:
        return self._observer()

    @functools.cached_property
    def _observer(self) -> NameObserver:
        return NameObserver(self.gate, Network())
