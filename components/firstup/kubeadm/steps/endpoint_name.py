"""Whether the endpoint's name leads to the cluster on a host. The zone's servers have it, but kubeadm asks a cache."""

import ipaddress
from collections.abc import Collection

from firstup._support.status import Waiting
from firstup._support.text import some
from firstup.kubeadm.steps.remote import Host, StepError


def require_name(host: Host, name: str, leads_to: Collection[str]) -> None:
    """`leads_to` has addresses and names. If it is empty, any address will do."""
    found = _addresses(host, name)
    # An entry in /etc/hosts is no cached answer, and is how a name is led to a proxy on the host itself.
    is_settled = not (found and leads_to) or _addresses(host, name, "--service=files")
    wanted = None if is_settled else {address for target in leads_to for address in _addresses(host, target)}
    if waiting := name_status(host.name, name, found, wanted):
        raise StepError(waiting)


def name_status(host: str, name: str, found: set[str], wanted: set[str] | None) -> Waiting | None:
    if not found:
        cause = "Its resolver has cached a miss, or cannot see the zone."
        return Waiting(f"{name} does not resolve on {host}", cause, "Create the record, or check its /etc/resolv.conf.")
    # One is enough: a balancer hands out only some of its addresses, and a dropped value is deleted only later.
    if wanted is None or found & wanted:
        return None
    return Waiting(
        f"{name} resolves to {some(sorted(found))} on {host}, not to {some(sorted(wanted)) or 'the load balancer'}",
        "Its resolver still holds an old record, or sees another view of the zone.",
        "Let that answer expire. If the address is right for this host, put it in the host's /etc/hosts.",
    )


def _addresses(host: Host, name: str, *options: str) -> set[str]:
    try:
        return {str(ipaddress.IPv4Address(name))}
    except ValueError:
        printed = host.shell.run("getent", *options, "ahostsv4", name).output
        return {line.split()[0] for line in printed.splitlines() if line.strip()}
