"""The ConfigMap that tells a teardown gate whether its delete means that the cluster is going.

`gate` is the ID of the one gate that may act: a gate that was replaced or renamed finds another's there, and one that
is deleted from a cluster that stays finds none. `writer` is the ID of the record gate that may take that back.
`waiting` is there while the teardown gate waits, and after it has failed.
"""

import contextlib
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import GONE_IS_DONE, GONE_IS_FATAL, asking
from firstup.gates.skipping import skipped_names
from firstup.gates.status import Ready, Status
from firstup.gates.status.teardown import STILL_FENCED, hold_status
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.fence import FenceRemoval

_NAME = "firstup-teardown"
_COLLECTION = "/api/v1/namespaces/kube-system/configmaps"


def claim(job: Job) -> AbstractContextManager[Check]:
    """A new teardown gate enters itself, since a targeted `up` may replace it and leave the record gate alone."""
    if job.previous is not None:
        return _passing(Ready("it acts when the cluster is destroyed", job.found))
    ready = Ready("it acts when the cluster is destroyed", {"id": _new_id()})

    def observe(client: KubeClient) -> Status:
        _write(client, {**(_read(client) or {}), "gate": ready.found["id"]})
        return ready

    return asking(job, observe) if job.condition["askCluster"] else _passing(ready)


def arm(job: Job) -> AbstractContextManager[Check]:
    remove_fence = FenceRemoval()
    ready = Ready("the teardown gate is recorded", {"id": job.found.get("id") or _new_id()})

    def observe(client: KubeClient) -> Status:
        # A destroy that did not finish has dropped this gate from the state, so the next `up` comes here.
        if not remove_fence(client):
            return STILL_FENCED
        _write(client, {"gate": job.condition["gate"], "writer": ready.found["id"]})
        return ready

    return asking(job, observe, GONE_IS_FATAL) if job.condition["askCluster"] else _passing(ready)


def disarm(job: Job) -> AbstractContextManager[Check]:
    def observe(client: KubeClient) -> Status:
        record = _read(client)
        if record is None or record.get("writer") == job.found.get("id"):
            _write(client, {})
        return Ready("the cluster stays")

    return _on_delete(job, observe)


def hold(job: Job) -> AbstractContextManager[Check]:
    """Fails if the teardown gate has, and so keeps the pools from a destroy that goes on after errors."""
    gate = job.condition["gate"]
    if gate in skipped_names():
        return _passing(Ready(f"{gate} was skipped"))
    return _on_delete(job, lambda client: hold_status(gate, is_waiting="waiting" in (_read(client) or {})))


def is_armed(client: KubeClient, job: Job) -> bool:
    """For a teardown gate's `job`. With no record, as on a cluster that 0.1.0 made, the gate is the only one."""
    record = _read(client)
    return record is None or record.get("gate") == job.found.get("id", "")


def note_waiting(client: KubeClient, job: Job, *, is_waiting: bool) -> None:
    record = _read(client) or {"gate": job.found.get("id", "")}
    if is_waiting and "waiting" not in record:
        # A webhook whose pods have gone may refuse the write, and that is no reason to stop the destroy.
        with contextlib.suppress(ApiFault):
            _write(client, {**record, "waiting": "true"})
    elif not is_waiting and "waiting" in record:
        del record["waiting"]
        _write(client, record)


def _new_id() -> str:
    # An output, not an input: an update plan needs the inputs of the preview and of the update to be the same.
    return secrets.token_hex(8)


def _on_delete(job: Job, observe: Callable[[KubeClient], Status]) -> AbstractContextManager[Check]:
    if job.condition["askCluster"]:
        return asking(job, observe, GONE_IS_DONE)
    return _passing(Ready("the Kubernetes API is not asked"))


def _passing(ready: Ready) -> AbstractContextManager[Check]:
    return contextlib.nullcontext(lambda: ready)


def _read(client: KubeClient) -> dict[str, str] | None:
    found = client.find(f"{_COLLECTION}/{_NAME}")
    return None if found is None else found.get("data") or {}


def _write(client: KubeClient, data: dict[str, str]) -> None:
    item = {"metadata": {"name": _NAME}, "data": data}
    if _read(client) is None:
        client.send("POST", _COLLECTION, item, fieldManager="firstup")
    else:
        client.send("PUT", f"{_COLLECTION}/{_NAME}", item, fieldManager="firstup")
