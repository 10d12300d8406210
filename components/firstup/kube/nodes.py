"""Cordoning the nodes of a pool, and taking that back."""

from collections.abc import Mapping

from firstup.kube.client import Json, KubeClient

_MARK = "firstup/drained"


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
