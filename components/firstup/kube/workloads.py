"""Whether a Deployment, DaemonSet or StatefulSet has rolled out."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.kube.client import Json, KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import Object, absence, condition, is_leaving, unseen_change
from firstup.kube.pods import Diagnosis, diagnose, unscheduled

# Lists are dear on a large cluster, and only the explanation needs them.
_EXPLAIN_EVERY_SECONDS = 3
_OPERATORS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}


@dataclass(frozen=True)
class Wanted:
    kind: str
    namespace: str
    name: str
    allow_zero: bool = False
    configured_at: str | None = None
    """The config key under which the user can change the workload."""


@dataclass(frozen=True)
class _Counts:
    desired: int
    updated: int
    available: int
    old: int


def workload_status(
    wanted: Wanted, workload: Object | None, pods: Sequence[Object] = (), nodes: Sequence[Object] = ()
) -> Status:
    """`pods` and `nodes` are needed only to explain a rollout that is not done."""
    title = f"{wanted.kind} {wanted.namespace}/{wanted.name}"
    if workload is None or is_leaving(workload):
        return Waiting(
            absence(title, workload),
            "Nothing has installed it under that name.",
            "Check its kind, namespace and name, and that the gate depends on whatever installs it.",
        )
    look = f"See `kubectl -n {wanted.namespace} describe {wanted.kind.lower()} {wanted.name}`."
    if (workload.get("status") or {}).get("observedGeneration", 0) < workload["metadata"].get("generation", 1):
        return Waiting(unseen_change(title), advice=look)

    counts = _count(wanted.kind, workload)
    seen = f"{counts.available} of {counts.desired} {'pods' if wanted.kind == 'DaemonSet' else 'replicas'} available"
    if counts.desired == 0 and not wanted.allow_zero:
        cause = "No node can run it." if wanted.kind == "DaemonSet" else "It is scaled to zero."
        return Waiting(f"{title} wants no pods", cause, "Give it some, or pass `allow_zero=True` if none is right.")
    if min(counts.available, counts.updated) >= counts.desired and not counts.old:
        return Ready(seen)
    if counts.updated < counts.desired:
        seen += f", {counts.updated} up to date"
    elif counts.old:
        seen += f", {counts.old} old still running"

    found = _refusal(workload) or diagnose(workload, pods, nodes, wanted.configured_at)
    advice = found.advice or look
    if workload["spec"].get("paused"):
        return Failed(seen, "Its rollout is paused.", "Resume it with `kubectl rollout resume`.")
    if condition(workload, "Progressing").get("reason") == "ProgressDeadlineExceeded":
        return Failed(f"{seen}, and the rollout is past its progress deadline", found.cause, advice)
    return (Failed if found.is_terminal else Waiting)(seen, found.cause, advice)


def _count(kind: str, workload: Object) -> _Counts:
    spec, status = workload["spec"], workload["status"]
    strategy = spec.get("updateStrategy") or {}
    if kind == "DaemonSet":
        desired, available = status.get("desiredNumberScheduled", 0), status.get("numberAvailable", 0)
        updated, old = status.get("updatedNumberScheduled", 0), 0
    else:
        desired, available = spec.get("replicas", 1), status.get("availableReplicas", 0)
        updated = status.get("updatedReplicas", 0)
        old = max(0, status.get("replicas", 0) - (updated if kind == "Deployment" else desired))
    # Pods that the strategy leaves on an old revision on purpose count as up to date.
    held_back = desired if strategy.get("type") == "OnDelete" else strategy.get("rollingUpdate", {}).get("partition", 0)
    return _Counts(desired, min(desired, updated + held_back), available, old)


def _refusal(workload: Object) -> Diagnosis | None:
    failure = condition(workload, "ReplicaFailure")
    if failure.get("status") != "True":
        return None
    return Diagnosis(sentence(f"Its pods are refused: {failure.get('message')}"))


class WorkloadObserver:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self._pods: list[Json] = []
        self._nodes: list[Json] = []
        self._list_again_at = 0.0

    def __call__(self, client: KubeClient) -> Status:
        wanted = self._wanted
        workload = client.find(f"/apis/apps/v1/namespaces/{wanted.namespace}/{wanted.kind.lower()}s/{wanted.name}")
        status = workload_status(wanted, workload)
        if workload is None or isinstance(status, Ready):
            return status
        if time.monotonic() >= self._list_again_at:
            self._list_again_at = time.monotonic() + _EXPLAIN_EVERY_SECONDS
            self._list(client, workload)
        return workload_status(wanted, workload, self._pods, self._nodes)

    def _list(self, client: KubeClient, workload: Json) -> None:
        path = f"/api/v1/namespaces/{self._wanted.namespace}/pods"
        try:
            pods = list(client.items(path, labelSelector=_selector(workload["spec"]["selector"])))
            self._nodes = list(client.items("/api/v1/nodes")) if unscheduled(pods) else []
            self._pods = pods
        except ApiFault as fault:
            # Someone who may read only the workload still gets its verdict.
            if fault.kind != "forbidden":
                raise


def _selector(selector: Json) -> str:
    terms = [f"{key}={value}" for key, value in (selector.get("matchLabels") or {}).items()]
    for term in selector.get("matchExpressions") or []:
        terms.append(_OPERATORS[term["operator"]].format(key=term["key"], values=",".join(term.get("values") or [])))
    return ",".join(terms)
