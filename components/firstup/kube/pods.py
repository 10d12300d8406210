"""Why a workload's pods are not ready."""

from collections.abc import Sequence
from dataclasses import dataclass

from firstup._support.text import sentence
from firstup.kube import taints
from firstup.kube.objects import Object, condition, is_leaving, is_true

_NEVER_STARTS = {"InvalidImageName", "ErrImageNeverPull"}
_CANNOT_PULL = {"ErrImagePull", "ImagePullBackOff"}
_STILL_STARTING = {"ContainerCreating", "PodInitializing"}


@dataclass(frozen=True)
class Diagnosis:
    cause: str = ""
    advice: str = ""
    is_terminal: bool = False


def unscheduled(pods: Sequence[Object]) -> list[Object]:
    return [pod for pod in pods if not is_leaving(pod) and not pod["spec"].get("nodeName")]


def diagnose(workload: Object, pods: Sequence[Object], nodes: Sequence[Object], configured_at: str | None) -> Diagnosis:
    living = [pod for pod in pods if not is_leaving(pod)]
    stuck = [found for pod in living if (found := _stuck_container(workload, pod))]
    if stuck:
        return max(stuck, key=lambda found: found.is_terminal)
    if pending := unscheduled(living):
        return _why_pending(pending, len(living), nodes, configured_at)
    if unready := [pod["metadata"] for pod in living if not is_true(pod, "Ready")]:
        name, namespace = unready[0]["name"], unready[0]["namespace"]
        return Diagnosis(
            f"Pod {name} is on a node but not ready.", f"See `kubectl -n {namespace} describe pod {name}`."
        )
    return Diagnosis()


def _stuck_container(workload: Object, pod: Object) -> Diagnosis | None:
    status, name, namespace = pod.get("status") or {}, pod["metadata"]["name"], pod["metadata"]["namespace"]
    for container in [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]:
        waiting = (container.get("state") or {}).get("waiting") or {}
        reason = waiting.get("reason")
        if not reason or reason in _STILL_STARTING:
            continue
        cause = sentence(f"Pod {name} is in {reason}: {waiting.get('message') or container.get('image')}")
        if reason in _NEVER_STARTS:
            # A pod of an earlier revision may be on its way out, replaced by the very fix.
            is_current = container.get("image") in _images(workload["spec"]["template"]["spec"])
            return Diagnosis(cause, "Correct the image reference.", is_terminal=is_current)
        if reason in _CANNOT_PULL:
            return Diagnosis(cause, "Check the image's name, and the nodes' route and rights to its registry.")
        return Diagnosis(cause, f"See `kubectl -n {namespace} logs --previous {name}`.")
    return None


def _images(pod_spec: Object) -> set[str]:
    return {container["image"] for container in [*pod_spec.get("initContainers", []), *pod_spec["containers"]]}


def _why_pending(
    pending: Sequence[Object], total: int, nodes: Sequence[Object], configured_at: str | None
) -> Diagnosis:
    subject = f"{len(pending)} of {total} pods are"
    if len(pending) == total:
        subject = {1: "Its pod is", 2: "Both pods are"}.get(total, f"All {total} pods are")
    if not nodes:
        return Diagnosis(f"{subject} Pending: the cluster has no nodes.", "Add a node pool, and depend on it.")
    tolerations = pending[0]["spec"].get("tolerations") or []
    blocked = [taints.blocking((node.get("spec") or {}).get("taints") or [], tolerations) for node in nodes]
    if all(blocked):
        names = sorted({taints.show(found[0]) for found in blocked})
        carriers = "the only node carries" if len(nodes) == 1 else f"all {len(nodes)} nodes carry"
        cause = f"{subject} Pending: {carriers} the taint {' or '.join(names)}."
        if all(name.startswith("node.kubernetes.io/") for name in names):
            return Diagnosis(cause, "The nodes themselves are not fit to run pods: see `kubectl describe nodes`.")
        place = f"under {configured_at}" if configured_at else "to the workload"
        return Diagnosis(cause, f"Add a pool without that taint, or a toleration {place}.")
    reason = condition(pending[0], "PodScheduled").get("message") or "the scheduler has not placed them yet"
    return Diagnosis(sentence(f"{subject} Pending: {reason}"), "Add capacity, or loosen the workload's constraints.")
