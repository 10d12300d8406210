"""Finds a name's authoritative servers, and asks them all.

It follows referrals down from the top-level domain, so a cache hears only of that domain and of the servers' own names.
"""

import functools
import ipaddress
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from firstup.dns.names import ROOT, ancestors, is_top_level, is_within
from firstup.dns.network import Network, Reply
from firstup.dns.status import Answer, Survey

_LONGEST_CHAIN = 8
_SILENCES_OF_THE_DEAD = 3  # one lost packet must not excuse a lagging server
_ANSWER_SECONDS = 1.5
_BRIEF_SECONDS = 0.4
_DELEGATION_SECONDS = 30


@dataclass
class _Server:
    host: str
    addresses: list[str] = field(default_factory=list)
    silences: int = 0
    has_answered: bool = False


class Authorities:
    """Names in `zone` are asked of `name_servers` or, given none, of those that the resolver names for the zone."""

    def __init__(
        self, network: Network, zone: str | None = None, name_servers: Sequence[str] = (), *, is_private: bool = False
    ) -> None:
        self._network, self._is_private = network, is_private
        self._stated_zone, self._stated_servers = zone, name_servers
        self._servers: dict[str, _Server] = {}
        self._zones: dict[str, list[_Server]] = {}
        self._forget_at = 0.0
        self._blind_polls = 0

    def trace(self, name: str, kind: str) -> list[Survey]:
        """The surveys of `name` and of each CNAME target after it."""
        chain = [self.survey(name, kind)]
        while (target := chain[-1].cname) and len(chain) < _LONGEST_CHAIN and all(h.name != target for h in chain):
            chain.append(self.survey(target, kind))
        return chain

    def survey(self, name: str, kind: str) -> Survey:
        if time.monotonic() >= self._forget_at:
            # A delegation may be corrected while the gate waits.
            self._zones, self._forget_at = {}, time.monotonic() + _DELEGATION_SECONDS
        zone = self._nearest_zone(name)
        if zone is None:
            self._blind_polls += 1
            return Survey(name, name, {}, is_unreachable=self._blind_polls >= _SILENCES_OF_THE_DEAD)
        while True:
            servers = self._zones[zone]
            with ThreadPoolExecutor(len(servers)) as pool:
                replies = list(pool.map(lambda server: self._ask(server, name, kind), servers))
            below = next((one for one in replies if one.zone not in ("", zone) and is_within(one.zone, zone)), None)
            if below is None:
                break
            zone = below.zone
            self._zones[zone] = self._named(below.answer.values)
            for server in self._zones[zone]:
                server.addresses = server.addresses or below.glue.get(server.host, [])
        # A referral that leads no further down comes from a server that does not have the zone.
        answers = [replace(reply.answer, kind="lame") if reply.zone else reply.answer for reply in replies]
        kinds = {answer.kind for answer in answers}
        is_unreachable = (
            kinds <= {"silent", "lame"}
            and not any(server.has_answered for server in servers)
            and ("lame" not in kinds or self._refusal_means_unreachable(zone))
        )
        return Survey(name, zone, dict(zip((server.host for server in servers), answers, strict=True)), is_unreachable)

    def _refusal_means_unreachable(self, zone: str) -> bool:
        """Or else the zone is delegated to the wrong servers, which no cloud's status makes up for."""
        if is_top_level(zone):
            return True  # Those servers refuse nobody, so a firewall has answered.
        if not (self._stated_zone and is_within(zone, self._stated_zone)):
            return False
        # The servers listed for a private zone are often placeholders.
        return self._is_private or self._public.survey(zone, "A").is_unreachable

    @functools.cached_property
    def _public(self) -> "Authorities":
        return Authorities(self._network)

    def _nearest_zone(self, name: str) -> str | None:
        stated = self._stated_zone if self._stated_zone and is_within(name, self._stated_zone) else None
        for zone in ancestors(name):
            if zone in self._zones:
                return zone
            if zone == stated and self._stated_servers:
                self._zones[zone] = self._named(self._stated_servers)
                return zone
            if zone in (stated, ROOT) or ("." not in zone and zone != name):
                found = self._network.ask_resolver(zone, "NS")
                if found.kind == "values" and not found.through:
                    self._zones[zone] = self._named(found.values)
                    return zone
                if zone == stated:
                    return None  # The public tree would give another view of a private zone.
        return None

    def _named(self, hosts: Iterable[str]) -> list[_Server]:
        return [self._servers.setdefault(host, _Server(host)) for host in sorted(hosts)]

    def _ask(self, server: _Server, name: str, kind: str) -> Reply:
        server.addresses = server.addresses or self._addresses_of(server.host)
        is_dead = server.silences >= _SILENCES_OF_THE_DEAD
        # Its last chance is over TCP, which some firewalls pass alone. A dead one gets a glance, to hold nothing up.
        tcp = server.silences == _SILENCES_OF_THE_DEAD - 1
        for address in server.addresses[:1] if is_dead else list(server.addresses):
            timeout = _BRIEF_SECONDS if is_dead else _ANSWER_SECONDS
            reply = self._network.ask_server(address, name, kind, timeout, tcp=tcp)
            if reply.answer.kind != "silent":
                server.silences = server.silences if tcp else 0
                server.has_answered |= reply.answer.kind != "lame"
                return reply
            # The next address goes first from now on: this machine may lack IPv6, or IPv4.
            server.addresses.append(server.addresses.pop(0))
        server.silences += 1
        return Reply(Answer("silent" if server.silences >= _SILENCES_OF_THE_DEAD else "unsure"))

    def _addresses_of(self, host: str) -> list[str]:
        try:
            return [str(ipaddress.ip_address(host))]
        except ValueError:
            return [value for kind in ("A", "AAAA") for value in sorted(self._network.ask_resolver(host, kind).values)]
