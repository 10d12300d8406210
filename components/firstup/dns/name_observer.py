"""Waits until a name's authoritative servers give the wanted value and, if asked, this machine's resolver does too."""

import contextlib
import secrets
from dataclasses import replace

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import some
from firstup.dns import status as names
from firstup.dns.authorities import Authorities
from firstup.dns.network import Network
from firstup.dns.proxy import is_proxied
from firstup.dns.status import Answer, Survey, Want
from firstup.gates.base import GateRun
from firstup.gates.cloud import clouds_in


class _NoAuthorityError(Exception):
    """The name's own servers cannot settle it."""

    def __init__(self, status: Waiting) -> None:
        self.status = status


class NameObserver:
    def __init__(self, gate: GateRun, network: Network) -> None:
        self._gate, self._network, self._given = gate, network, gate.condition
        given, before = gate.condition, gate.previous or {}
        name, values = given["name"], frozenset(given["values"])
        kind, is_private = given["type"], bool(given.get("private"))
        self._want = Want(name, min(values)) if kind == "CNAME" else Want(name, values=values, is_text=kind == "TXT")
        if given.get("oldValuesLinger") and before.get("name") == name:
            self._want = replace(self._want, lingering=frozenset(before["values"]))
        self._kind = "A" if kind == "CNAME" else kind
        # Only a name that this machine will connect to needs an address. A host's name has no label like `_domainkey`.
        self._needs_target = bool(given["resolver"]) and "._" not in f".{name}.{self._want.cname}"
        self._cached_kind = self._kind if self._needs_target else kind
        self._own = self._public = Authorities(network)
        if is_private or given["nameServers"]:
            self._own = Authorities(network, given.get("zone"), given["nameServers"], is_private=is_private)
        self._clouds = clouds_in(gate.access)
        self._target_addresses: frozenset[str] = frozenset()
        self._said: set[str] = set()

    def __call__(self) -> Status:
        try:
            status, is_served = self._ask_authorities(), True
        except _NoAuthorityError as error:
            status, is_served = self._do_without(error.status), False
        is_polling = not is_served and self._polls_resolver
        if is_polling or not isinstance(status, Ready):
            status = self._ask_person(status)
        if isinstance(status, Ready) and (self._given["resolver"] or is_polling):
            return self._ask_resolver(is_served)
        return status

    @property
    def _polls_resolver(self) -> bool:
        return bool(self._given.get("pollResolver")) and not self._given.get("cloudStatus")

    def _ask_authorities(self) -> Status:
        given = self._given
        if given.get("private") and given.get("cloudStatus") and not given["nameServers"]:
            raise _NoAuthorityError(Waiting(f"the zone {given.get('zone')} is private"))
        if target := given.get("aliasOf"):
            # First, since a server that flattens an alias looks its target up through a cache of its own.
            status, chain = self._served(self._own, Want(target))
            if not isinstance(status, Ready):
                return replace(status, seen=f"the target of {self._want.name}, {status.seen}")
            self._target_addresses |= chain[-1].values
            self._want = replace(self._want, among=self._target_addresses)
        status, chain = self._served(self._own, self._want)
        if isinstance(status, Ready) and self._own is not self._public and not given.get("private"):
            with contextlib.suppress(_NoAuthorityError):
                public = self._served(self._public, self._want)[0]
                return status if isinstance(public, Ready) else names.undelegated_status(chain[0].zone, public)
        return status

    def _served(self, authorities: Authorities, want: Want) -> tuple[Status, list[Survey]]:
        chain = self._cname_chain(authorities, want) if want.cname else authorities.trace(want.name, self._kind)
        # A cloud's own name is missing from the root only where that root is a company's.
        has_other_root = self._own is self._public and self._given.get("cloudStatus") and chain[0].is_outside_public_dns
        if chain[-1].is_unreachable or has_other_root:
            raise _NoAuthorityError(names.unreachable_status(chain[-1]))
        status = names.served_status(want, chain)
        # A wildcard that gives the wanted value will do. With no wanted value, it would pass for the record.
        takes_anything = want.name == self._want.name and not (want.cname or want.values or want.among)
        if isinstance(status, Ready) == takes_anything and (beside := self._beside(authorities, chain[0])):
            if takes_anything and names.comes_from(beside, chain[0]):
                if self._given.get("cloudStatus"):
                    raise _NoAuthorityError(names.wildcard_status(want.name))
                return names.wildcard_status(want.name), chain
            status = names.served_status(want, chain, beside)
        if isinstance(status, Ready):
            for hop in chain:
                if left_out := hop.servers("lame", "silent"):
                    self._say_once(f"Left out {some(left_out)}, which gave no answer for {hop.zone}.")
        return status, chain

    def _cname_chain(self, authorities: Authorities, want: Want) -> list[Survey]:
        """The record alone, unless this machine needs its target and that can be seen to get an address."""
        if not self._needs_target:
            return [authorities.survey(want.name, "A")]
        for kind in ("A", "AAAA", "TXT"):
            chain = authorities.trace(want.name, kind)
            if (end := chain[-1]).values or not end.servers("empty"):
                break
        is_private = end.is_outside_public_dns or (self._given.get("private") and end.servers("missing"))
        is_hidden = len(chain) > 1 and (end.is_unreachable or is_private)
        if is_hidden:
            self._say_once(f"{end.name} cannot be verified from here, so only the CNAME {want.name} is waited for.")
        # A resolver that is asked for the CNAME itself does not look its target up, and so caches no miss.
        is_alone = is_hidden or (kind == "TXT" and bool(end.values))
        self._cached_kind = "CNAME" if is_alone else kind
        return chain[:1] if is_alone else chain

    def _beside(self, authorities: Authorities, head: Survey) -> Survey | None:
        if head.name == head.zone or head.name.startswith("*") or not any(one.values for one in head.heard.values()):
            return None
        return authorities.survey(f"firstup-{secrets.token_hex(6)}.{head.name.partition('.')[2]}", self._kind)

    def _do_without(self, why: Waiting) -> Status:
        name = self._want.name
        if cloud_status := self._given.get("cloudStatus"):
            self._say_once(f"{name} cannot be verified: {why.seen}. Relying on the cloud's status: {cloud_status}.")
            pending = (status for cloud in self._clouds if not isinstance(status := cloud.dns_zone_status(), Ready))
            return next(pending, Ready(cloud_status))
        if self._polls_resolver:
            self._say_once(f"{name}: {why.seen}. Polling this machine's resolver, which may cache a miss.")
            return Ready(why.seen)
        return Failed(why.seen, why.cause, why.advice)

    def _ask_resolver(self, is_served: bool) -> Status:
        name = self._want.name
        cached = self._network.ask_resolver(name, self._cached_kind)
        status = names.resolver_status(self._want, cached, is_served=is_served)
        if not isinstance(status, Ready) and (is_served or not self._polls_resolver) and self._is_left_to_proxy(cached):
            self._say_once(f"This machine's resolver has no answer for {name}. Relying on the HTTPS proxy to find it.")
            return Ready(f"the HTTPS proxy looks {name} up for this machine")
        if is_served and not isinstance(status, Ready) and cached.kind != "silent":
            self._say_once(
                f"{self._want.name} is served, but this machine's resolver holds a stale answer ({cached}) "
                f"with {cached.ttl}s left. Flush it, or wait.",
                topic="stale",
            )
        return status

    def _is_left_to_proxy(self, cached: Answer) -> bool:
        """Behind a proxy, a resolver may know no outside name at all, and never will."""
        if self._given.get("private") or not is_proxied(name := self._want.name):
            return False
        return cached.kind == "silent" or self._network.ask_resolver(name.rpartition(".")[2], "NS").kind != "values"

    def _ask_person(self, status: Status) -> Status:
        # One line each: a CI log shows only the first line of a message while the gate waits.
        for record in (records := self._given.get("manualRecords", ())):
            self._say_once(f"Create this DNS record: {record}")
        if not records or not isinstance(status, Waiting):
            return status
        # A live display holds warnings back until the end, and cuts a row off at the terminal's edge.
        return replace(status, seen=f"create {', '.join(records)} ({status.seen})")

    def _say_once(self, message: str, topic: str | None = None) -> None:
        if (topic or message) not in self._said:
            self._said.add(topic or message)
            self._gate.warn(message)
