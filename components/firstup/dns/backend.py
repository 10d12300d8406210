"""What each place that holds DNS records provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import pulumi

from firstup.dns.args import DnsRecordArgs, DnsZoneArgs
from firstup.dns.gates.name import Origin


@dataclass(frozen=True)
class Record:
    """A record whose name is whole and whose values are in one spelling."""

    resource_name: str
    name: pulumi.Output[str]
    plain_name: str | None
    """The same, unless it comes from an Output."""
    values: pulumi.Output[list[str]] | None
    args: DnsRecordArgs


@dataclass(frozen=True)
class Entered:
    resources: Sequence[pulumi.Resource | pulumi.Output[pulumi.Resource]]
    """What the record's gate waits for."""
    origin: Origin


class Backend(ABC):
    default_timeout: timedelta | None = None

    def __init__(self, args: DnsZoneArgs, parent: pulumi.Resource) -> None:
        self.args, self.parent = args, parent
        self.name_servers: pulumi.Input[Sequence[pulumi.Input[str]]] | None = args.name_servers
        self.private: pulumi.Input[bool] = args.private

    @abstractmethod
    def enter(self, record: Record) -> Entered: ...
