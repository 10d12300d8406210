"""The gate on a DNS name."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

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
    """Waits until every authoritative server that can be reached gives `host` its `values`, or else any address.

    No cache is asked about `host` before that. Set `resolver` if this machine is about to use the name.
    """

    def __init__(
        self,
        name: str,
        *,
        host: pulumi.Input[str],
        type: str = "A",  # noqa: A002  # as DNS calls it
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
