"""Which pods a drain has to move, and what holds it up."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from firstup._support.status import Ready, Waiting
from firstup._support.text import count, sentence, some
from firstup.kube import taints
from firstup.kube.objects import Object, condition, is_leaving

ADVICE = "Give the pods room on another node, relax their disruption budgets, or delete them."

_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
_KUBELET_LAG = timedelta(seconds=30)


def pod_name(pod: Object) -> str:
    return "{namespace}/{name}".format(**pod["metadata"])


def is_dead(node: Object) -> bool:
    """Its pods serve nobody, yet a budget that they have broken would hold them."""
    return condition(node, "Ready").get("status") == "Unknown"


def tenants(pods: Iterable[Object]) -> list[Object]:
    """All but the pods that have finished, and those that belong to their node."""
    return [
        pod
        for pod in pods
        if (pod.get("status") or {}).get("phase") not in ("Succeeded", "Failed")
        and not any(owner["kind"] in ("DaemonSet", "Node") for owner in pod["metadata"].get("ownerReferences", []))
    ]


def has_stopped(pod: Object, now: datetime) -> bool:
    """Its grace period is over, so only a finalizer still keeps it listed."""
    return is_leaving(pod) and now > datetime.fromisoformat(pod["metadata"]["deletionTimestamp"]) + _KUBELET_LAG


def ignores_cordon(pod: Object) -> bool:
    return not taints.blocking([_CORDON], pod["spec"].get("tolerations") or [])


def drain_status(pods: Sequence[Object], refusals: Mapping[str, str]) -> Ready | Waiting:
    """`pods` have yet to leave. `refusals` says, by pod name, why the API would not evict one."""
    if not pods:
        return Ready("no pod is left to move")
    # Those that are shutting down hold nothing up for long.
    staying = [pod for pod in pods if not is_leaving(pod)]
    names = sorted(map(pod_name, staying or pods), key=lambda name: (name not in refusals, name))
    seen = f"{count(len(names), 'pod')} still {'to move' if staying else 'shutting down'}: {some(names)}"
    if not staying:
        return Waiting(seen, advice="Let them end within their grace period.")
    cause = sentence(f"{names[0]} may not be evicted: {refusals[names[0]]}") if names[0] in refusals else ""
    return Waiting(seen, cause, ADVICE)


def budgets_of(pod: Object, budgets: Iterable[Object]) -> list[str]:
    """The names of those of its namespace's disruption budgets that cover the pod."""
    labels = pod["metadata"].get("labels") or {}
    return [budget["metadata"]["name"] for budget in budgets if _selects(budget["spec"].get("selector"), labels)]


def _selects(selector: Object | None, labels: Mapping[str, str]) -> bool:
    def holds(term: Object) -> bool:
        is_there = labels.get(term["key"]) in term["values"] if term.get("values") else term["key"] in labels
        return is_there == (term["operator"] in ("In", "Exists"))

    return (
        selector is not None
        and (selector.get("matchLabels") or {}).items() <= labels.items()
        and all(map(holds, selector.get("matchExpressions") or []))
    )
