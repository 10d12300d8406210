"""Verdicts on what the Scaleway API says."""

from collections.abc import Sequence
from dataclasses import dataclass

from firstup.gates.status import Failed, Ready, Status, Waiting
from firstup.gates.status.throttling import throttled_status
from firstup.gates.status.words import count, sentence, some

_SEE_THE_POOL = "See the pool in Scaleway's console, and check the project's quotas and the zone's stock."


@dataclass(frozen=True)
class Node:
    name: str
    status: str
    error: str = ""
    public_ip: str | None = None
    private_ip: str | None = None


def scaleway_error_status(code: int, message: str, retry_after: float = 0) -> Status:
    cause = sentence(f"HTTP {code}: {message}")
    match code:
        case 429:
            return throttled_status("Scaleway", cause, retry_after)
        case 401:
            return Failed("Scaleway does not accept the API key", cause, "Use a key that has not expired.")
        case 403:
            return Failed("Scaleway denies the request", cause, "Give the API key that permission.")
        case 404:
            return Failed("Scaleway does not have it", cause, "If it was deleted by hand, run `pulumi refresh`.")
        case _ if code < 500:
            return Failed("the request to Scaleway is not valid", cause, "Correct the setting that it names.")
    return Waiting("the Scaleway API gives no answer", cause, "See Scaleway's status page.", retry_after)


def pool_status(state: str, size: int, nodes: Sequence[Node], *, is_private: bool) -> Status:
    """Ready once the pool lists all its nodes, each ready and with the address that it is reached by."""
    if state in ("locked", "deleting", "deleted"):
        return Failed(f"the pool is {state}", advice=_SEE_THE_POOL)
    nodes = sorted((node for node in nodes if node.status not in ("deleting", "deleted")), key=lambda node: node.name)
    if broken := [node for node in nodes if node.status in ("creation_error", "locked")]:
        seen = f"{some([node.name for node in broken])}: {broken[0].status}"
        return Failed(seen, sentence(broken[0].error) if broken[0].error else "", _SEE_THE_POOL)
    ready = [node for node in nodes if node.status == "ready"]
    seen = f"{len(ready)} of {count(size, 'node')} listed as ready"
    if state != "ready" or len(ready) < size:
        late = [f"{node.name} is {node.status}" for node in nodes if node not in ready]
        cause = sentence(some(late)) if late else f"Scaleway lists {count(len(nodes), 'node')} in it."
        return Waiting(seen if state == "ready" else f"the pool is {state}, with {seen}", cause, _SEE_THE_POOL)
    if bare := [node.name for node in ready if not (node.private_ip if is_private else node.public_ip)]:
        return Waiting(f"no address yet for {some(bare)}", advice=_SEE_THE_POOL)
    listed = [{"name": node.name, "publicIp": node.public_ip, "privateIp": node.private_ip} for node in ready]
    return Ready(seen, {"nodes": listed})


def dns_zone_status(zone: str, state: str | None, message: str | None) -> Status:
    seen = f"Scaleway reports the zone {zone} {state or 'missing'}"
    if state == "active":
        return Ready(seen)
    verdict = Failed if state in ("error", "locked") else Waiting
    return verdict(seen, sentence(message) if message else "", "See the zone in Scaleway's console.")
