"""Whether the name gates will be able to ask authoritative servers. No cache hears of the zone or a name in it."""

from collections.abc import Iterator
from dataclasses import replace

from firstup._support.text import count, some
from firstup.cli.doctor.config import is_placeholder
from firstup.cli.doctor.finding import Finding
from firstup.dns import status as names
from firstup.dns.args import DnsZoneArgs
from firstup.dns.authorities import Authorities
from firstup.dns.network import Network
from firstup.dns.status import Survey, Want
from firstup.spec import known

_TOPIC = "dns"
_OPEN_THE_PORT = "Open port 53, or deploy from a machine that has it open."
_LOOKS = 4  # a server counts as silent after three


def check_resolver(network: Network) -> Iterator[Finding]:
    if network.ask_resolver("com", "NS").kind == "silent":
        message = (
            "this machine's resolver gives no answer.\nThe cluster's API is reached by name, unless through a proxy."
        )
        yield Finding("warning", _TOPIC, message)
    else:
        yield Finding("ok", _TOPIC, "this machine's resolver answers")


def check_reach(network: Network, domain: str) -> Iterator[Finding]:
    """For names that a cloud will make under `domain`."""
    survey = _settled(Authorities(network), domain)
    yield _reached(survey) if survey.heard else _unheard(survey, has_fallback=True)


def check_name(network: Network, name: str) -> Iterator[Finding]:
    """For a name that the user points to the cluster by their own means."""
    survey = _settled(Authorities(network), name)
    if not survey.heard:
        yield _unheard(survey, has_fallback=False, fix=_OPEN_THE_PORT)
    elif survey.servers("missing"):
        yield Finding("warning", _TOPIC, f"{name} does not exist yet.\n`pulumi up` will wait until you create it.")
    else:
        yield _reached(survey)


def check_zone(network: Network, dns: DnsZoneArgs) -> Iterator[Finding]:
    zone, stated = known(dns.zone), known(dns.name_servers) or []
    servers = [server for server in stated if isinstance(server, str)]
    if zone is None or len(servers) < len(stated):
        yield Finding("warning", _TOPIC, "not checked: the zone or its servers are secret.")
        return
    if dns.private and not servers:
        message = (
            f"not checked: only a cache could find the servers of {zone}.\nGive `name_servers` to have it checked."
        )
        yield Finding("warning", _TOPIC, message)
        return
    sources = [
        *([Authorities(network, zone, servers, is_private=dns.private)] if servers else []),
        *([] if dns.private else [Authorities(network)]),
    ]
    for authorities in sources:
        survey = _settled(authorities, zone)
        # The gate makes do with a zone's stated servers where the public tree is out of reach.
        has_fallback = dns.backend != "manual" or dns.poll_resolver or authorities is not sources[0]
        if not survey.heard:
            yield _unheard(survey, has_fallback=has_fallback)
        elif survey.servers("missing") and is_placeholder(zone):
            yield Finding("warning", _TOPIC, f"{zone} does not exist, and is only an example.\nName a zone of yours.")
        elif survey.servers("missing"):
            fix = "Correct `zone`, or set its NS records at its registrar. For an internal zone, set `private: true`."
            yield Finding("failed", _TOPIC, f"the name servers of {survey.zone} do not know {zone}.\n{fix}")
        else:
            yield _reached(survey)


def _settled(authorities: Authorities, name: str) -> Survey:
    for _ in range(_LOOKS):
        survey = authorities.survey(name, "A")
        if survey.is_unreachable or (survey.answers and not survey.servers("unsure")):
            break
    return survey


def _reached(survey: Survey) -> Finding:
    if left_out := survey.servers("lame", "silent", "unsure"):
        return Finding(
            "warning", _TOPIC, f"no answer for {survey.zone} from {some(left_out)}. Its other servers answer."
        )
    return Finding("ok", _TOPIC, f"{count(len(survey.heard), 'name server')} of {survey.zone} can be asked")


def _unheard(survey: Survey, *, has_fallback: bool, fix: str = "") -> Finding:
    if not survey.is_unreachable:
        return Finding.of(_TOPIC, names.served_status(Want(survey.name), [survey]))
    status = names.unreachable_status(survey)
    if not has_fallback:
        return Finding.of(_TOPIC, replace(status, advice=fix or status.advice))
    return Finding(
        "warning", _TOPIC, f"{status.seen}.\nGates will do without them. Open port 53 to have names verified."
    )
