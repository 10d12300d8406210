"""Whether name servers, and this machine's resolver, give a name the value that it should have."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import count, some
from firstup.dns.names import ROOT

_ROUGH_SECONDS = 30  # a countdown by the second would put hundreds of lines in a CI log
_SHOWN_CHARACTERS = 80
_HEARD = ("values", "cname", "missing", "empty")


@dataclass(frozen=True)
class Answer:
    """`missing` is NXDOMAIN; `empty`, a name without that type. A server is `unsure` until it has often been silent."""

    kind: Literal["values", "cname", "missing", "empty", "referral", "lame", "unsure", "silent"]
    values: frozenset[str] = frozenset()
    ttl: int = 0
    through: str | None = None
    """From a resolver: the first CNAME on the way."""

    def __str__(self) -> str:
        found = {"missing": "no such name", "empty": "no record of that type"}.get(self.kind, _listed(self.values))
        if self.through:
            return f"CNAME {self.through} ({found})"
        return f"CNAME {found}" if self.kind == "cname" else found


@dataclass(frozen=True)
class Survey:
    """What each of a zone's servers says about one name."""

    name: str
    zone: str
    answers: Mapping[str, Answer]
    is_unreachable: bool = False
    """None of them has answered since the gate began."""

    @property
    def heard(self) -> dict[str, Answer]:
        return {server: answer for server, answer in self.answers.items() if answer.kind in _HEARD}

    @property
    def cname(self) -> str | None:
        """Where the name leads. The servers of a CDN may each give another target, and any of them will do."""
        return min((min(answer.values) for answer in self.heard.values() if answer.kind == "cname"), default=None)

    @property
    def is_unanimous(self) -> bool:
        return len({(answer.kind, answer.values) for answer in self.heard.values()}) == 1

    @property
    def is_outside_public_dns(self) -> bool:
        """The root knows no such top-level domain: it is one like `internal`, or the root is the company's own."""
        return self.zone == ROOT and bool(self.servers("missing"))

    @property
    def values(self) -> frozenset[str]:
        return frozenset(value for answer in self.heard.values() if answer.kind == "values" for value in answer.values)

    def servers(self, *kinds: str) -> list[str]:
        return sorted(server for server, answer in self.answers.items() if answer.kind in kinds)


@dataclass(frozen=True)
class Want:
    """With neither `values` nor `among`, any value will do."""

    name: str
    cname: str | None = None
    values: frozenset[str] = frozenset()
    is_text: bool = False
    """A name's TXT values often have several owners, so others may be served beside the wanted ones."""
    lingering: frozenset[str] = frozenset()
    """Addresses that may be served beside them, since their removal comes after the gate."""
    among: frozenset[str] = frozenset()
    """One of these is enough: a balancer hands out only some of its addresses at a time."""

    def accepts(self, found: frozenset[str]) -> bool:
        if self.values:
            return self.values <= found and (self.is_text or found <= self.values | self.lingering)
        return bool(found & self.among if self.among else found)

    def __str__(self) -> str:
        if self.cname:
            return f"CNAME {self.cname}"
        if self.among:
            return f"one of {_listed(self.among)}"
        return _listed(self.values) or ("a TXT record" if self.is_text else "an address")


def served_status(want: Want, chain: Sequence[Survey], wildcard: Survey | None = None) -> Status:
    """`chain` follows CNAMEs from the name, as far as they matter. `wildcard` surveys a made-up name beside it."""
    for hop in chain:
        if not hop.heard:
            return _unheard(hop)
        wrong = {server: answer for server, answer in hop.heard.items() if not _is_right(want, hop, answer)}
        if wrong:
            return _mismatch(want, hop, wrong, is_wildcard=hop is chain[0] and comes_from(wildcard, hop))
        if unsure := hop.servers("unsure"):
            return Waiting(f"no answer about {hop.name} from {some(unsure)}", advice="Check this machine's network.")
    is_record_alone = want.cname is not None and len(chain) == 1
    if chain[-1].cname and not is_record_alone:
        path = " -> ".join(hop.name for hop in chain)
        return Waiting(f"the CNAMEs of {want.name} never reach an address: {path}", advice="Break the loop.")
    return Ready(f"{count(len(chain[0].heard), 'name server')} of {chain[0].zone} serve {want.name}")


def comes_from(wildcard: Survey | None, survey: Survey) -> bool:
    """Whether some server gives the name just what it gives any name beside it."""
    return wildcard is not None and any(
        answer.values and answer.values == wildcard.answers.get(server, Answer("silent")).values
        for server, answer in survey.heard.items()
    )


def wildcard_status(name: str) -> Waiting:
    return Waiting(
        f"only a wildcard answers for {name}",
        "Any name beside it gets the same answer, so its own record may not exist yet.",
        "Create the record, or give the gate the `values` to expect.",
    )


def undelegated_status(zone: str, public: Status) -> Waiting:
    return Waiting(
        f"the stated servers of {zone} are right, but following its delegation: {public.seen}",
        f"Resolvers find {zone} through its parent zone, which points elsewhere or nowhere.",
        "Set the zone's NS records at its registrar or parent zone. For an internal zone, set `private: true`.",
    )


def unreachable_status(survey: Survey) -> Waiting:
    return Waiting(
        f"the name servers of {survey.zone} cannot be reached",
        "Port 53 is blocked here, or they are private. No cloud can vouch for the record, and asking a resolver "
        "too early would cache a miss.",
        "Open port 53, or set `poll_resolver: true` to accept that risk.",
    )


def resolver_status(want: Want, cached: Answer, *, is_served: bool) -> Status:
    """`is_served` is true if the zone's own servers were seen to give the right value."""
    # Asked for the CNAME itself, a resolver gives the target as the value.
    is_wanted_cname = want.cname in (None, cached.through) or (not cached.through and cached.values == {want.cname})
    if cached.kind == "values" and want.accepts(cached.values) and is_wanted_cname:
        return Ready(f"this machine resolves {want.name} to {_listed(cached.values)}")
    if cached.kind not in _HEARD:
        return Waiting(
            f"this machine's resolver gives no answer for {want.name}",
            "It is down, refuses the name, or cannot validate the zone.",
            "Check the machine's DNS settings.",
        )
    left = cached.ttl if cached.ttl <= _ROUGH_SECONDS else math.ceil(cached.ttl / _ROUGH_SECONDS) * _ROUGH_SECONDS
    seen = f"this machine's resolver holds a stale answer for {want.name}, at most {left}s left"
    cause = "Something asked it before the record was right."
    if not is_served:
        cause = "The record is not served yet, was asked for too early, or is private to another network."
    return Waiting(f"{seen}: wanted {want}, found {cached}", cause, "Flush that cache, or let the answer expire.")


def _is_right(want: Want, hop: Survey, answer: Answer) -> bool:
    if want.cname and hop.name == want.name:
        return answer.kind == "cname" and answer.values == {want.cname}
    if answer.kind == "cname":
        # Where values are wanted, another answer at the name itself comes from a server that lags.
        return hop.is_unanimous or hop.name != want.name or not (want.values or want.among)
    return answer.kind == "values" and want.accepts(answer.values)


def _mismatch(want: Want, hop: Survey, wrong: Mapping[str, Answer], *, is_wildcard: bool) -> Waiting:
    is_target = hop.name != want.name
    subject = f"{want.name} -> {hop.name}" if is_target else want.name
    wanted = "an address" if is_target and want.cname else want
    seen = f"{subject}: wanted {wanted}, found {' or '.join(sorted({str(answer) for answer in wrong.values()}))}"
    if len(wrong) < len(hop.heard):
        return Waiting(
            f"{seen} at {some(sorted(wrong))}",
            f"{len(wrong)} of the {len(hop.heard)} name servers of {hop.zone} lag behind the others.",
            "Give them longer, or ask the zone's operator.",
        )
    if is_wildcard:
        return Waiting(seen, "That answer comes from a wildcard: the record itself is missing.", "Create it.")
    if is_target and want.cname:
        advice = "Create the target. If only a private zone has it, leave out `resolver`."
        return Waiting(seen, f"The CNAME is served, but the name servers of {hop.zone} lack its target.", advice)
    if want.is_text and hop.values:
        return Waiting(seen, f"The zone {hop.zone} holds only other values.", "Add the value, or correct it.")
    if hop.values and all(server.endswith(".cloudflare.com") for server in wrong):
        cause = "Cloudflare answers with its own addresses for a record that it proxies."
        return Waiting(seen, cause, "Correct the record, or set `proxied: true` on it to accept any address.")
    if any(answer.values for answer in wrong.values()):
        cause = f"The zone {hop.zone} holds another value: a typing error, or a record left by an earlier cluster."
        return Waiting(seen, cause, "Correct the record.")
    advice = "Create the record. If its zone is internal, set `private: true`."
    return Waiting(seen, f"The name servers of {hop.zone} do not have it.", advice)


def _unheard(hop: Survey) -> Waiting:
    if lame := hop.servers("lame"):
        return Waiting(
            f"no name server answers for {hop.zone}",
            f"It is delegated to {some(lame)}, where it is not served.",
            "Correct the zone's NS records at its registrar or parent zone.",
        )
    return Waiting(f"no answer from the name servers of {hop.zone}", advice="Check this machine's network.")


def _listed(values: frozenset[str]) -> str:
    return some([_shortened(value) for value in sorted(values)], 10)


def _shortened(value: str) -> str:
    """A DKIM key would fill the screen."""
    half = _SHOWN_CHARACTERS // 2
    return f"{value[:half]}...{value[-half:]}" if value.startswith('"') and len(value) > _SHOWN_CHARACTERS else value
