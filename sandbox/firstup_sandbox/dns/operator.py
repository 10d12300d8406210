"""The DNS host behind manual records: a socket in the cloud's process, through which a person enters changes."""

import contextlib
import json
import socket
from typing import Any

from firstup_sandbox.core import delays, zones
from firstup_sandbox.core.name_server import Fault
from firstup_sandbox.core.world import World
from firstup_sandbox.core.zones import Zone, canonical
from firstup_sandbox.dns.changes import propagate
from firstup_sandbox.dns.operator_client import socket_path
from firstup_sandbox.dns.records import cname_conflict, record_set

_NEGATIVE_TTL = 900


def start_operator(world: World) -> None:
    with socket_path(world.settings.root) as path:
        listener = socket.create_server(path, family=socket.AF_UNIX)
    operator = _Operator(world)

    def serve() -> None:
        while True:
            with listener.accept()[0] as line, line.makefile() as lines, contextlib.suppress(OSError):
                try:
                    request = json.loads(lines.readline())
                    reply = {"said": getattr(operator, request.pop("action"))(**request)}
                except ValueError as error:
                    reply = {"refused": str(error)}
                line.sendall(json.dumps(reply).encode())

    world.background(serve)


class _Operator:
    """Each method returns what to tell the person, or raises `ValueError`."""

    def __init__(self, world: World) -> None:
        self._world, self._names = world, world.names

    def zone(self, name: str) -> str:
        name, found = canonical(name), self._names.zone_of(canonical(name))
        if "." not in name:
            raise ValueError(f"{name} is a top-level domain. Name a zone like example.com")
        if not (found and found.name == name):
            found = self._names.add_zone(name, negative_ttl=_NEGATIVE_TTL, servers=zones.MANUAL)
        return f"{name} is served by {', '.join(found.servers)}"

    def set(self, name: str, kind: str, values: list[str], ttl: int) -> str:
        name, kind = canonical(name), kind.upper()
        record = record_set(kind, values, ttl)
        if self._names.zone_of(name) is None:
            self.zone(".".join(name.split(".")[-2:]))
        zone = self._own_zone(name)
        if cname_conflict([*zone.wanted, (name, kind)]):
            raise ValueError(f"{name} cannot have a CNAME beside another record. Delete the old one first")
        propagate(self._world, zone, {(name, kind): record}, delays.MANUAL_DNS_CHANGE)
        return f"{name} {kind} {' '.join(record.values)} is on its way to the servers of {zone.name}"

    def delete(self, name: str, kind: str) -> str:
        key = canonical(name), kind.upper()
        if key not in (zone := self._own_zone(key[0])).wanted:
            raise ValueError(f"{key[0]} has no record of type {key[1]}")
        propagate(self._world, zone, {key: None}, delays.MANUAL_DNS_CHANGE)
        return f"{' '.join(key)} is being removed"

    def fault(self, fault: Fault, servers: list[str]) -> str:
        chosen: list[Any] = [canonical(server) for server in servers] or list(zones.ADDRESSES)
        if unknown := [server for server in chosen if server not in zones.ADDRESSES]:
            raise ValueError(f"there is no server {unknown[0]}. There are: {', '.join(zones.ADDRESSES)}")
        for server in chosen:
            self._names.faults[server] = fault
            self._world.journal.record(f"dns-server/{server}", f"fault {fault}")
        return f"{', '.join(chosen)}: {fault}"

    def _own_zone(self, name: str) -> Zone:
        zone = self._names.zone_of(name)
        if zone is None or zone.servers != zones.MANUAL:
            raise ValueError(f"{name} is not in a manual zone. A cloud's zone changes through that cloud's API")
        return zone
