"""All zones of a run, and what each server says about a name."""

from dataclasses import dataclass, field
from typing import Literal

from firstup_sandbox.core import zones
from firstup_sandbox.core.journal import Journal
from firstup_sandbox.core.zones import RecordSet, Zone, ancestors, canonical, is_within

Fault = Literal["none", "silent", "lame", "stuck"]

_REGISTRY_NEGATIVE_TTL = 900
_MAX_CNAME_CHAIN = 8


@dataclass
class Verdict:
    """`rows` are the answer. Without them it is negative, or for `referral` a pointer to `zone`."""

    kind: Literal["answer", "missing", "empty", "referral", "refused"]
    zone: Zone | None = None
    rows: list[tuple[str, str, RecordSet]] = field(default_factory=list)


class NameServer:
    def __init__(self, journal: Journal, speed: float) -> None:
        self.faults: dict[str, Fault] = dict.fromkeys(zones.ADDRESSES, "none")
        self._journal = journal
        self._speed = speed
        self._zones: list[Zone] = []

    def add_zone(self, zone: str, *, negative_ttl: int, servers: tuple[str, ...] = zones.AWS) -> Zone:
        """It is delegated at once. Of two zones with one name, the later is."""
        self._zones = [*self._zones, added := Zone(canonical(zone), servers, negative_ttl)]
        return added

    def drop_zone(self, zone: Zone) -> None:
        self._zones = [each for each in self._zones if each is not zone]

    def zone_of(self, name: str, server: str | None = None) -> Zone | None:
        """The deepest that holds the name: of all, or of one server's."""
        holders = [zone for zone in self._zones if is_within(name, zone.name) and server in (None, *zone.servers)]
        return max(reversed(holders), key=lambda zone: len(zone.name), default=None)

    def publish(self, name: str, address: str) -> None:
        """On all servers at once. `dns.changes.propagate` takes its time."""
        self._set(canonical(name), RecordSet((address,)))
        self._journal.record(f"dns/{canonical(name)}", "published")

    def withdraw(self, name: str) -> None:
        if self._set(canonical(name), None):
            self._journal.record(f"dns/{canonical(name)}", "withdrawn")

    def has(self, name: str) -> bool:
        return self._follow(canonical(name), "A", 0).kind == "answer"

    def scaled(self, seconds: int) -> int:
        return max(round(seconds / self._speed), 1)

    def ask(self, server: str, name: str, kind: str) -> Verdict:
        """As one authoritative server answers."""
        if self.faults[server] == "lame":
            return Verdict("refused")
        own, deepest = self.zone_of(name, server), self.zone_of(name)
        if server in zones.REGISTRY:
            return Verdict("referral", deepest) if deepest else self._ask_registry(name, kind)
        if own is None:
            return Verdict("refused")
        if deepest and deepest.name != own.name:
            return Verdict("referral", deepest)
        return self._look_up(own, server, name, kind, 0)

    def resolve(self, name: str, kind: str) -> Verdict:
        """As a recursive resolver answers, on a cache miss. It always happens to ask the server that lags most."""
        verdict = self._follow(name, kind, 0)
        if verdict.kind == "missing" or (verdict.kind == "empty" and self._is_dangling_alias(verdict, name, kind)):
            reason = "looked up while it did not exist; the resolver keeps the miss"
            self._journal.record(f"dns/{name}", "missed", hazard="nxdomain-served", reason=reason)
        return verdict

    def _follow(self, name: str, kind: str, depth: int) -> Verdict:
        if name in zones.ADDRESSES:
            address = [(name, "A", RecordSet((zones.ADDRESSES[name],), 172_800))]
            return Verdict("answer", rows=address) if kind == "A" else Verdict("empty", _top_level(name))
        zone = self.zone_of(name)
        if zone is None:
            # The rest of the internet is out of reach, which is not the same as missing.
            return self._ask_registry(name, kind) if "." not in name and kind == "NS" else Verdict("refused")
        working = [server for server in zone.servers if self.faults[server] != "lame"]
        if not working or depth > _MAX_CNAME_CHAIN:
            return Verdict("refused")
        server = min(working, key=lambda server: sum(zone.views[server].serials.values()))
        verdict = self._look_up(zone, server, name, kind, depth)
        if verdict.rows and verdict.rows[0][1] == "CNAME" != kind:
            rest = self._follow(verdict.rows[0][2].values[0], kind, depth + 1)
            return Verdict(rest.kind, rest.zone, verdict.rows + rest.rows)
        return verdict

    def _look_up(self, zone: Zone, server: str, name: str, kind: str, depth: int) -> Verdict:
        view = zone.views[server]
        if (owner := view.owner_of(name)) is None:
            return Verdict("missing", zone)
        if cname := view.records.get((owner, "CNAME")):
            return Verdict("answer", zone, [(name, "CNAME", cname)])
        record = view.records.get((owner, kind)) or (view.records.get((owner, "ALIAS")) if kind[0] == "A" else None)
        if record and record.is_alias:
            target = self._follow(record.values[0], kind, depth + 1)
            record = target.rows[-1][2] if target.kind == "answer" else None
        return Verdict("answer", zone, [(name, kind, record)]) if record else Verdict("empty", zone)

    def _ask_registry(self, name: str, kind: str) -> Verdict:
        """It serves the root and every top-level domain."""
        top = _top_level(name)
        if "." not in name and kind == "NS":
            return Verdict("answer", top, [(name, "NS", RecordSet(zones.REGISTRY, 172_800))])
        exists = "." not in name or any(is_within(zone.name, name) for zone in self._zones)
        return Verdict("empty" if exists else "missing", top)

    def _is_dangling_alias(self, verdict: Verdict, name: str, kind: str) -> bool:
        entered = verdict.zone.wanted if verdict.zone and kind == "A" else {}
        return any(record.is_alias for key, record in entered.items() if key in ((name, "A"), (name, "ALIAS")))

    def _set(self, name: str, record: RecordSet | None) -> bool:
        """Return whether there was a record before."""
        if (zone := self.zone_of(name)) is None:
            raise ValueError(f"no zone holds {name}")
        serial, existed = next(zone.serials), zone.wanted.pop((name, "A"), None) is not None
        zone.wanted |= {(name, "A"): record} if record else {}
        for view in zone.views.values():
            view.take(serial, (name, "A"), record)
        return existed


def _top_level(name: str) -> Zone:
    return Zone(ancestors(name)[-2] if name else zones.ROOT, zones.REGISTRY, _REGISTRY_NEGATIVE_TTL)
