"""The gate that cordons a pool's nodes and evicts their pods, within disruption budgets, before the pool is deleted."""

import functools
import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import pulumi

from firstup._support.status import Failed, Ready, Status
from firstup.gates.base import Cleanup, Condition, GateRun, Guard
from firstup.gates.connection import GONE_IS_DONE, Connection, OnCluster
from firstup.gates.loop import CLOUD_API
from firstup.gates.resource import Gate
from firstup.gates.skipping import SKIP_VARIABLE
from firstup.kube import drain
from firstup.kube.client import KubeClient
from firstup.kube.eviction_batches import EvictionBatches, serving_owner
from firstup.kube.faults import ApiFault
from firstup.kube.nodes import cordon, selector_of
from firstup.kube.objects import Object, is_leaving


def drain_gate(
    parent: pulumi.ComponentResource,
    pool: pulumi.CustomResource,
    *,
    labels: Mapping[str, pulumi.Input[str]],
    cluster: pulumi.Input[str],
    control_plane: pulumi.Resource | None,
    access: pulumi.Input[Mapping[str, Any]],
    timeout: timedelta | None,
    is_reachable: bool = True,
) -> Gate:
    """It acts when it is deleted, so it must exist for exactly as long as `pool`, whatever the pool's settings.

    It is replaced when the pool is. The engine skips its delete if `control_plane` goes in the same run.
    """
    return Gate(
        f"{parent.pulumi_resource_name}-drain",
        kind=DrainCleanup,
        condition={"cluster": cluster, "pool": pool.id, "labels": labels, "isReachable": is_reachable},
        access=access,
        timeout=timeout,
        opts=pulumi.ResourceOptions(parent=parent, deleted_with=control_plane),
    )


# The engine gives a delete the inputs of an earlier run, whose session token may have expired since.
_declared: dict[str, GateRun] = {}


class DrainCleanup(OnCluster, Cleanup, Guard):
    pace = CLOUD_API
    replaced_by = "pool"
    resumed_by = "up"

    cluster: str
    labels: dict[str, str]

    def __post_init__(self) -> None:
        self._selector = selector_of(self.labels)
        self._first_pods: dict[str, set[str]] = {}
        self._fewest = math.inf
        self._batches = EvictionBatches()

    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        _declared[gate.condition["cluster"]] = gate
        return gate.condition

    @functools.cached_property
    def connection(self) -> Connection:
        return Connection(_declared.get(self.cluster, self.gate).access)

    def clean_up(self) -> Status:
        if _declared.get(self.cluster, self.gate).condition["isReachable"]:
            return self.connection.ask(self._drain, GONE_IS_DONE)
        return Failed(
            "the pool's nodes cannot be drained from here, so they stay",
            "`endpoint.reachable` is false.",
            f"Run `kubectl drain --ignore-daemonsets --delete-emptydir-data --selector {self._selector}` from the "
            f"cluster's network, and name this gate in {SKIP_VARIABLE}.",
        )

    def _drain(self, client: KubeClient) -> Status:
        # Listed on every poll, since an autoscaler may add nodes. All are cordoned before a pod can move to one.
        nodes = list(client.items("/api/v1/nodes", labelSelector=self._selector))
        for node in nodes:
            cordon(client, node, self._selector)
        living = [node["metadata"]["name"] for node in nodes if not drain.is_dead(node)]
        pods = [pod for name in living for pod in self._pods_on(client, name)]
        held = self._held_back(client, pods)
        due = [pod for pod in pods if not is_leaving(pod) and drain.pod_name(pod) not in held]
        refusals = {drain.pod_name(pod): why for pod in due if (why := _evict(client, pod))}
        if refusals:
            first = next(pod for pod in pods if drain.pod_name(pod) == min(refusals))
            refusals[min(refusals)] += _budgets_note(client, first)
        status = drain.drain_status(pods, refusals)
        if isinstance(status, Ready):
            return status
        # A large pool behind tight budgets takes long, so the deadline is for the next pod.
        has_moved, self._fewest = len(pods) < self._fewest, min(len(pods), self._fewest)
        is_own_pause = bool(held and not refusals)
        cause = f"{status.cause} The nodes stay, cordoned.".strip()
        return replace(status, cause=cause, restarts_deadline=has_moved or is_own_pause)

    def _held_back(self, client: KubeClient, pods: list[Object]) -> set[str]:
        held: list[Object] = []
        for namespace in sorted({pod["metadata"]["namespace"] for pod in pods if serving_owner(pod)}):
            budgets = _budgets_in(client, namespace)
            here = [pod for pod in pods if pod["metadata"]["namespace"] == namespace]
            if unguarded := [pod for pod in here if not drain.budgets_of(pod, budgets)]:
                held += self._batches.held_back(unguarded, client.items(f"/api/v1/namespaces/{namespace}/pods"))
        return set(map(drain.pod_name, held))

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


def _budgets_in(client: KubeClient, namespace: str) -> list[Object]:
    return list(client.items(f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets"))


def _budgets_note(client: KubeClient, pod: Object) -> str:
    budgets = _budgets_in(client, pod["metadata"]["namespace"])
    return "".join(f" It is under the disruption budget {name}." for name in drain.budgets_of(pod, budgets))
