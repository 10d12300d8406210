"""How a cloud clears the nodes that it is about to end, and what that does to disruption budgets."""

import contextlib
from collections.abc import Collection
from http import HTTPStatus

from firstup_sandbox.core.world import World
from firstup_sandbox.kube.client import KubeClient, KubeError, Object
from firstup_sandbox.kube.status import daemon_sets_of, is_terminating

_POLL_SECONDS = 0.25


def evict_all(world: World, client: KubeClient, nodes: Collection[str], seconds: float) -> list[str]:
    """Evict from all of `nodes` at once, for up to `seconds`. Return the pods that a budget still holds then."""
    held: list[str] = []

    def is_clear() -> bool:
        pods = [pod for pod in client.request("GET", "/api/v1/pods")["items"] if pod["spec"].get("nodeName") in nodes]
        tenants = (pod for pod in pods if not (daemon_sets_of(pod) or is_terminating(pod)))
        held[:] = ["{namespace}/{name}".format(**pod["metadata"]) for pod in tenants if _is_held(client, pod)]
        return not held

    with contextlib.suppress(KubeError):  # The cluster may go meanwhile.
        # Where there is no budget, an eviction ends a pod just as its node's end does.
        if nodes and client.request("GET", "/apis/policy/v1/poddisruptionbudgets")["items"]:
            for name in nodes:
                with contextlib.suppress(KubeError):  # The user may have deleted the Node.
                    client.patch(f"/api/v1/nodes/{name}", {"spec": {"unschedulable": True}})
            if seconds:
                world.clock.wait_for(is_clear, seconds, _POLL_SECONDS)
            else:
                is_clear()
    return held


def report_ended(world: World, subject: str, held: list[str], *, cluster_lives_on: bool) -> None:
    """Where the last nodes go, no budget could be kept, and nobody wants it to be."""
    if held:
        reason = f"its nodes ended with {', '.join(held)} on them, against a disruption budget"
        world.journal.record(
            subject, "pods ended", hazard="budget-ignored" if cluster_lives_on else None, reason=reason
        )


def _is_held(client: KubeClient, pod: Object) -> bool:
    namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"namespace": namespace, "name": name}}
    try:
        client.request("POST", f"/api/v1/namespaces/{namespace}/pods/{name}/eviction", eviction)
    except KubeError as error:
        return error.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.INTERNAL_SERVER_ERROR)
    return False
