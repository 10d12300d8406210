"""The ConfigMap that tells a teardown gate whether its delete means that the cluster is going.

It names the one gate that may act. A gate that was replaced or renamed finds another's name in it, and one that is
deleted from a cluster that stays finds none.
"""

import contextlib
from collections.abc import Callable
from contextlib import AbstractContextManager

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import GONE_IS_DONE, GONE_IS_FATAL, asking
from firstup.gates.status import Ready, Status
from firstup.gates.status.teardown import STILL_FENCED
from firstup.kube.client import KubeClient
from firstup.kube.fence import FenceRemoval

_NAME = "firstup-teardown"
_COLLECTION = "/api/v1/namespaces/kube-system/configmaps"


def arm(job: Job) -> AbstractContextManager[Check]:
    remove_fence = FenceRemoval()

    def observe(client: KubeClient) -> Status:
        # A destroy that did not finish has dropped this gate from the state, so the next `up` comes here.
        if not remove_fence(client):
            return STILL_FENCED
        _write(client, {"gate": job.condition["gate"], "writer": job.condition["id"]})
        return Ready("the teardown gate is recorded")

    return _if_reachable(job, observe, GONE_IS_FATAL)


def disarm(job: Job) -> AbstractContextManager[Check]:
    def observe(client: KubeClient) -> Status:
        record = _read(client)
        if record is None or record.get("writer") == job.condition["id"]:
            _write(client, {})
        return Ready("the cluster stays")

    return _if_reachable(job, observe, GONE_IS_DONE)


def is_armed(client: KubeClient, job: Job) -> bool:
    """For a teardown gate's `job`. With no record, as on a cluster that 0.1.0 made, the gate is the only one."""
    record = _read(client)
    return record is None or record.get("gate") == job.condition.get("id", "")


def _if_reachable(job: Job, observe: Callable[[KubeClient], Status], if_gone: Status) -> AbstractContextManager[Check]:
    if job.condition["askCluster"]:
        return asking(job, observe, if_gone)
    return contextlib.nullcontext(lambda: Ready("the Kubernetes API is not asked"))


def _read(client: KubeClient) -> dict[str, str] | None:
    found = client.find(f"{_COLLECTION}/{_NAME}")
    return None if found is None else found.get("data") or {}


def _write(client: KubeClient, data: dict[str, str]) -> None:
    item = {"metadata": {"name": _NAME}, "data": data}
    if _read(client) is None:
        client.send("POST", _COLLECTION, item, fieldManager="firstup")
    else:
        client.send("PUT", f"{_COLLECTION}/{_NAME}", item, fieldManager="firstup")
