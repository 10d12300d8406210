"""Cordons the nodes of a pool that is about to be deleted, and evicts their pods within disruption budgets."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import GONE_IS_DONE, asking
from firstup.gates.skipping import SKIP_VARIABLE
from firstup.gates.status import Failed, Ready, Status, drain
from firstup.gates.status.objects import Object, is_leaving
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.nodes import cordon, selector_of

# The engine gives a delete the inputs of an earlier run, whose session token may have expired since.
_declared: dict[str, Job] = {}


def note_access(job: Job) -> Mapping[str, Any]:
    _declared[job.condition["cluster"]] = job
    return job.condition


@contextlib.contextmanager
def probe(job: Job) -> Iterator[Check]:
    current, selector = _declared.get(job.condition["cluster"], job), selector_of(job.condition["labels"])
    if not current.condition["isReachable"]:
        yield lambda: Failed(
            "the pool's nodes cannot be drained from here, so they stay",
            "`endpoint.reachable` is false.",
            f"Run `kubectl drain --ignore-daemonsets --delete-emptydir-data --selector {selector}` from the cluster's "
            f"network, and name this gate in {SKIP_VARIABLE}.",
        )
        return
    with asking(current, _Drain(selector), GONE_IS_DONE) as check:
        yield check


class _Drain:
    def __init__(self, selector: str) -> None:
        self._selector = selector
        self._first_pods: dict[str, set[str]] = {}
        self._fewest = math.inf

    def __call__(self, client: KubeClient) -> Status:
        # Listed on every look, since an autoscaler may add nodes. All are cordoned before a pod can move to one.
        nodes = list(client.items("/api/v1/nodes", labelSelector=self._selector))
        for node in nodes:
            cordon(client, node, self._selector)
        living = [node["metadata"]["name"] for node in nodes if not drain.is_dead(node)]
        pods = [pod for name in living for pod in self._pods_on(client, name)]
        refusals = {drain.pod_name(pod): why for pod in pods if not is_leaving(pod) and (why := _evict(client, pod))}
        if refusals:
            first = next(pod for pod in pods if drain.pod_name(pod) == min(refusals))
            refusals[min(refusals)] += _budgets_note(client, first)
        status = drain.drain_status(pods, refusals)
        if isinstance(status, Ready):
            return status
        # A large pool behind tight budgets takes long, so the deadline is for the next pod.
        has_moved, self._fewest = len(pods) < self._fewest, min(len(pods), self._fewest)
        return replace(status, cause=f"{status.cause} The nodes stay, cordoned.".strip(), restarts_deadline=has_moved)

    def _pods_on(self, client: KubeClient, node: str) -> list[Object]:
        pods = drain.tenants(client.items("/api/v1/pods", fieldSelector=f"spec.nodeName={node}"))
        first = self._first_pods.setdefault(node, {pod["metadata"]["uid"] for pod in pods})
        # A pod that tolerates the cordon may come back after each eviction, so it is evicted once.
        owed = [pod for pod in pods if pod["metadata"]["uid"] in first or not drain.ignores_cordon(pod)]
        return [pod for pod in owed if not drain.has_stopped(pod, datetime.now(UTC))]


def _evict(client: KubeClient, pod: Object) -> str | None:
    """Why the API refuses, if it does."""
    which = {key: pod["metadata"][key] for key in ("namespace", "name")}
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": which,
        # A StatefulSet's next pod has the same name.
        "deleteOptions": {"preconditions": {"uid": pod["metadata"]["uid"]}},
    }
    try:
        client.send("POST", "/api/v1/namespaces/{namespace}/pods/{name}/eviction".format(**which), eviction)
    except ApiFault as fault:
        if fault.kind in ("throttled", "server", "refused", "forbidden"):
            return fault.detail
        if fault.kind not in ("missing", "conflict"):
            raise
    return None


def _budgets_note(client: KubeClient, pod: Object) -> str:
    budgets = client.items(f"/apis/policy/v1/namespaces/{pod['metadata']['namespace']}/poddisruptionbudgets")
    return "".join(f" It is under the disruption budget {name}." for name in drain.budgets_of(pod, budgets))
