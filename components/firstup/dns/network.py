"""The one seam through which the name gate asks DNS: a question in, an `Answer` out, never an exception."""

import functools
import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.query
import dns.rcode
import dns.rdatatype
import dns.resolver
import dns.rrset

from firstup.dns import txt
from firstup.dns.status import Answer

_PAYLOAD = 1232  # passes any path unfragmented; longer answers come over TCP
_RESOLVER_SECONDS = 6
_FAILURES = (dns.exception.DNSException, OSError, EOFError)


@dataclass(frozen=True)
class Reply:
    """An authoritative server's answer. A referral names the `zone` below, its servers, and their known addresses."""

    answer: Answer
    zone: str = ""
    glue: dict[str, list[str]] = field(default_factory=dict)


class Network:
    def __init__(self, resolver: dns.resolver.Resolver | None = None, port: int = 53) -> None:
        self._given_resolver = resolver
        self._port = port

    @functools.cached_property
    def _resolver(self) -> dns.resolver.Resolver:
        return self._given_resolver or dns.resolver.Resolver()

    def ask_server(self, address: str, name: str, kind: str, timeout: float, *, tcp: bool = False) -> Reply:
        """Asks for no recursion, so a cache that intercepts port 53 has no reason to look the name up."""
        query = dns.message.make_query(name, kind, use_edns=0, payload=_PAYLOAD, flags=0)
        try:
            message = self._exchange(query, address, timeout, tcp)
            if message.rcode() == dns.rcode.FORMERR:  # a server from before EDNS
                message = self._exchange(dns.message.make_query(name, kind, flags=0), address, timeout, tcp)
        except _FAILURES:
            return Reply(Answer("silent"))
        return _read_authoritative(message, dns.name.from_text(name), kind)

    def ask_resolver(self, name: str, kind: str) -> Answer:
        """Goes through a cache: only for names that are known to exist."""
        absolute = dns.name.from_text(name)
        try:
            message = self._resolver.resolve(
                absolute, kind, raise_on_no_answer=False, lifetime=_RESOLVER_SECONDS
            ).response
        except dns.resolver.NXDOMAIN as error:
            message = error.response(absolute)  # type: ignore[no-untyped-call]
        except _FAILURES:
            return Answer("silent")
        chain = message.resolve_chaining()
        through = min(_values(chain.cnames[0])) if chain.cnames else None
        ttl = chain.minimum_ttl if message.answer or message.authority else 0
        if chain.answer is None:
            return Answer(_absence(message), ttl=ttl, through=through)
        return Answer("values", _values(chain.answer), ttl, through)

    def _exchange(self, query: dns.message.Message, address: str, timeout: float, tcp: bool) -> dns.message.Message:
        if tcp:
            return dns.query.tcp(query, address, timeout, self._port)
        return dns.query.udp_with_fallback(query, address, timeout, self._port, ignore_unexpected=True)[0]


def _read_authoritative(message: dns.message.Message, name: dns.name.Name, kind: str) -> Reply:
    is_an_answer = message.rcode() in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN)
    if is_an_answer and message.flags & dns.flags.AA:
        own = {rrset.rdtype.name: rrset for rrset in message.answer if rrset.name == name}
        if "CNAME" in own:
            return Reply(Answer("cname", _values(own["CNAME"]), own["CNAME"].ttl))
        if kind in own:
            return Reply(Answer("values", _values(own[kind]), own[kind].ttl))
        return Reply(Answer(_absence(message)))
    if message.flags & dns.flags.RA:
        # A cache has answered in the server's place, so the server itself is out of reach.
        return Reply(Answer("silent"))
    for rrset in message.authority if is_an_answer and not message.answer else ():
        if rrset.rdtype == dns.rdatatype.NS and name.is_subdomain(rrset.name):
            return Reply(Answer("referral", _values(rrset)), _text(rrset.name), _glue(message.additional))
    return Reply(Answer("lame"))


def _absence(message: dns.message.Message) -> Literal["missing", "empty"]:
    return "missing" if message.rcode() == dns.rcode.NXDOMAIN else "empty"


def _glue(additional: Iterable[dns.rrset.RRset]) -> dict[str, list[str]]:
    glue: dict[str, list[str]] = {}
    for rrset in sorted(additional, key=lambda rrset: rrset.rdtype):
        if rrset.rdtype in (dns.rdatatype.A, dns.rdatatype.AAAA):
            glue.setdefault(_text(rrset.name), []).extend(sorted(_values(rrset)))
    return glue


def _values(rrset: dns.rrset.RRset) -> frozenset[str]:
    if rrset.rdtype in (dns.rdatatype.A, dns.rdatatype.AAAA):
        return frozenset(str(ipaddress.ip_address(record.address)) for record in rrset)
    if rrset.rdtype == dns.rdatatype.TXT:
        return frozenset(txt.quoted(b"".join(record.strings)) for record in rrset)
    return frozenset(_text(record.target) for record in rrset)


def _text(name: dns.name.Name) -> str:
    return name.to_text(omit_final_dot=True).lower()
