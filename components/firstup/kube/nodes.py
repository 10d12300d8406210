"""Whether enough nodes are Ready, and cordoning the nodes of a pool."""

from collections.abc import Mapping, Sequence

from firstup._support.status import Ready, Status, Waiting
from firstup._support.text import count, sentence, some
from firstup.kube.client import Json, KubeClient
from firstup.kube.objects import Object, condition, is_leaving, is_true

# The node controller lifts these a moment after Ready turns true; until then nothing schedules.
_NOT_YET_USABLE = {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
_MARK = "firstup/drained"


def nodes_status(nodes: Sequence[Object], wanted: int, selector: str) -> Status:
    unusable = {node["metadata"]["name"]: why for node in nodes if (why := _why_unusable(node))}
    ready = len(nodes) - len(unusable)
    seen = f"{ready} of {count(wanted, 'node')} Ready"
    if ready >= wanted:
        return Ready(seen)
    if not unusable:
        which = f" with the labels {selector}" if selector else ""
        return Waiting(
            seen,
            f"{count(len(nodes), 'node')}{which} joined the cluster.",
            "Check the pool's size, its instances' route to the API and to image registries, and their role.",
        )
    reason = next(iter(unusable.values()))
    names = [name for name, why in unusable.items() if why == reason]
    lacks_cni = "cni" in reason.lower() or "NetworkPluginNotReady" in reason
    advice = "Install a CNI before the nodes, and check that its pods run." if lacks_cni else None
    return Waiting(seen, sentence(f"{some(names)}: {reason}"), advice or f"See `kubectl describe node {names[0]}`.")


def _why_unusable(node: Object) -> str | None:
    spec = node.get("spec") or {}
    if is_leaving(node):
        return "being deleted"
    if not is_true(node, "Ready"):
        return f"NotReady: {condition(node, 'Ready').get('message') or 'the kubelet has not reported'}"
    if spec.get("unschedulable"):
        return "cordoned"
    if any(taint["key"] in _NOT_YET_USABLE for taint in spec.get("taints") or []):
        return "still tainted as not ready"
    return None


def selector_of(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items()))


def cordon(client: KubeClient, node: Json, selector: str) -> None:
    """A node that someone else has cordoned gets no mark, and so is never uncordoned."""
    if not node["spec"].get("unschedulable"):
        node["metadata"].setdefault("annotations", {})[_MARK] = selector
        _write(client, node, unschedulable=True)


def uncordon(client: KubeClient, node: Json, selector: str) -> None:
    """Undoes `cordon` with the same selector, and nothing else."""
    if node["metadata"].get("annotations", {}).get(_MARK) == selector:
        del node["metadata"]["annotations"][_MARK]
        _write(client, node, unschedulable=False)


def _write(client: KubeClient, node: Json, *, unschedulable: bool) -> None:
    node["spec"]["unschedulable"] = unschedulable
    client.send("PUT", f"/api/v1/nodes/{node['metadata']['name']}", node, fieldManager="firstup")
