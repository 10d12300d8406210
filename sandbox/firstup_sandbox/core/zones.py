"""Zones, the servers that hold them, and each server's own view of the records."""

import itertools
from dataclasses import dataclass, field

ROOT = ""

# Who runs which servers. Route 53's are the names that moto hands out.
REGISTRY = ("a.registry.invalid", "b.registry.invalid")
AWS = ("ns-2048.awsdns-64.com", "ns-2049.awsdns-65.net", "ns-2050.awsdns-66.org", "ns-2051.awsdns-67.co.uk")
SCALEWAY = ("ns0.dom.scw.cloud", "ns1.dom.scw.cloud")
MANUAL = ("ns1.operator.invalid", "ns2.operator.invalid", "ns3.operator.invalid")
ADDRESSES = {host: f"127.0.2.{number}" for number, host in enumerate((*REGISTRY, *AWS, *SCALEWAY, *MANUAL), 1)}

Key = tuple[str, str]
"""A name and a type. The type ALIAS stands for both A and AAAA."""


@dataclass(frozen=True)
class RecordSet:
    values: tuple[str, ...]
    ttl: int = 60
    is_alias: bool = False
    """Its one value is a name, whose addresses the server gives as its own."""


@dataclass
class View:
    records: dict[Key, RecordSet] = field(default_factory=dict)
    serials: dict[Key, int] = field(default_factory=dict)

    def take(self, serial: int, key: Key, record: RecordSet | None) -> None:
        """A change that was overtaken by a later one is dropped."""
        if serial > self.serials.get(key, 0):
            self.serials[key] = serial
            rest = {other: kept for other, kept in self.records.items() if other != key}
            self.records = rest | ({key: record} if record else {})

    def owner_of(self, name: str) -> str | None:
        """The name whose records answer for `name`: itself or a wildcard. None if it does not exist."""
        owners = {owner for owner, _ in self.records}
        encloser = next((each for each in ancestors(name) if any(is_within(owner, each) for owner in owners)), None)
        if encloser == name:
            return name
        return f"*.{encloser}" if f"*.{encloser}" in owners else None


class Zone:
    def __init__(self, name: str, servers: tuple[str, ...], negative_ttl: int) -> None:
        self.name, self.servers, self.negative_ttl = name, servers, negative_ttl
        self.views = {server: View({(name, "NS"): RecordSet(servers, 172_800)}) for server in servers}
        self.wanted: dict[Key, RecordSet] = {}
        """What the zone's owner has entered, whether or not it is served yet."""
        self.serials = itertools.count(1)


def canonical(name: str) -> str:
    return name.lower().removesuffix(".").replace("\\052", "*")


def ancestors(name: str) -> list[str]:
    labels = name.split(".") if name else []
    return [".".join(labels[start:]) for start in range(len(labels) + 1)]


def is_within(name: str, zone: str) -> bool:
    return zone in (ROOT, name) or name.endswith(f".{zone}")
