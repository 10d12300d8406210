"""The records, balancers, listeners and targets behind a host name."""

from firstup_policies.graph import Resource
from firstup_policies.graph.values import strings
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_VALUE_INPUTS = ("aliases", "records", "data", "content", "value")
# Records of other types share a name without making it resolve.
_ADDRESS_TYPES = ("", "A", "AAAA", "CNAME", "ALIAS")


def canonical(host: str) -> str:
    return host.lower().rstrip(".")


def records_for(stack: Stack, host: str) -> list[Resource]:
    records = stack.graph.of_type(*types.RECORDS) if host else []
    return [r for r in records if r.text("type").upper() in _ADDRESS_TYPES and canonical(host) in _names(stack, r)]


def _names(stack: Stack, record: Resource) -> set[str]:
    """A record's name may be given whole or relative to its zone."""
    name = canonical(record.text("name"))
    zones = [record.text("dnsZone"), *(z.text("name") for z in stack.references.targets(record, "zoneId", types.ZONE))]
    relative = {canonical(f"{name}.{zone}".removeprefix("@").lstrip(".")) for zone in zones if zone}
    return {name, canonical(record.output("fqdn")), *(relative if type(record.get("name")) is str else ())}


def load_balancers_for(stack: Stack, host: str, records: list[Resource]) -> list[Resource]:
    """The balancers that have this name themselves, or that the records point at."""
    hosts = {canonical(host)}
    found = []
    for record in records:
        hosts |= {canonical(v).removeprefix("dualstack.") for name in _VALUE_INPUTS for v in strings(record.get(name))}
        found += [
            source for source in stack.graph.sources(record, *_VALUE_INPUTS) if source.type == types.LOAD_BALANCER
        ]
    found += [b for b in stack.graph.of_type(types.LOAD_BALANCER) if canonical(b.output("dnsName")) in hosts - {""}]
    return list(dict.fromkeys(found))


def listeners_of(stack: Stack, balancers: list[Resource], port: int) -> list[Resource]:
    listeners = [listener for listener in stack.graph.of_type(types.LISTENER) if listener.get("port") == port]
    return stack.references.group(listeners, "loadBalancerArn", types.LOAD_BALANCER).find(balancers)


def targets_of(stack: Stack, listeners: list[Resource]) -> list[Resource]:
    references = stack.references
    groups = {key for r in listeners for key in references.identities(r, "defaultActions", types.TARGET_GROUP)}
    machines = references.group(stack.graph.of_type(types.TARGET), "targetGroupArn", types.TARGET_GROUP)
    fleets = references.group(stack.graph.of_type(types.GROUP_TARGET), "lbTargetGroupArn", types.TARGET_GROUP)
    return machines.find(groups) + fleets.find(groups)


def own_targets(stack: Stack, command: Resource, targets: list[Resource]) -> list[Resource]:
    """Those that register the machine on which a remote command runs."""
    machine = stack.references.identities(command, "connection.host", types.INSTANCE)
    return stack.references.group(targets, "targetId", types.INSTANCE).find(machine)
