"""The ConfigMap that tells a teardown gate whether its delete means that the cluster is going.

`gate` is the ID of the one gate that may act: a gate that was replaced or renamed finds another's there, and one that
is deleted from a cluster that stays finds none. `writer` is the ID of the record gate that may take that back.
`waiting` is there while the teardown gate waits, and after it has failed.
"""

import contextlib
import functools
import secrets
from collections.abc import Callable

from firstup._support.status import Ready, Status
from firstup.clusters.teardown.admission_policy import Unblock
from firstup.clusters.teardown.status import STILL_BLOCKED, hold_status
from firstup.gates.base import Check, Cleanup, GateRun
from firstup.gates.connection import GONE_IS_DONE, GONE_IS_FATAL, OnCluster
from firstup.gates.skipping import skipped_names
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault

_NAME = "firstup-teardown"
_NOT_ASKED = Ready("the Kubernetes API is not asked")
_COLLECTION = "/api/v1/namespaces/kube-system/configmaps"


class TeardownGate(OnCluster):
    """What the three gates share."""

    ask_cluster: bool

    def ask(self, observe: Callable[[KubeClient], Status], unasked: Ready, if_gone: Status) -> Status:
        return self.connection.ask(observe, if_gone) if self.ask_cluster else unasked

    @functools.cached_property
    def id(self) -> str:
        # An output, not an input: an update plan needs the inputs of the preview and of the update to be the same.
        return self.gate.found.get("id") or secrets.token_hex(8)


class TeardownRecord(TeardownGate, Check, Cleanup):
    def __post_init__(self) -> None:
        self._unblock = Unblock()

    def run(self) -> Status:
        ready = Ready("the teardown gate is recorded", {"id": self.id})

        def arm(client: KubeClient) -> Status:
            # A destroy that did not finish has dropped this gate from the state, so the next `up` comes here.
            if not self._unblock(client):
                return STILL_BLOCKED
            _write(client, {"gate": self.gate.condition["gate"], "writer": self.id})
            return ready

        return self.ask(arm, ready, GONE_IS_FATAL)

    def clean_up(self) -> Status:
        def disarm(client: KubeClient) -> Status:
            record = _read(client)
            if record is None or record.get("writer") == self.gate.found.get("id"):
                _write(client, {})
            return Ready("the cluster stays")

        return self.ask(disarm, _NOT_ASKED, GONE_IS_DONE)


class TeardownHold(TeardownGate, Cleanup):
    """Fails if the teardown gate has, and so keeps the pools from a destroy that goes on after errors."""

    def clean_up(self) -> Status:
        name = self.gate.condition["gate"]
        if name in skipped_names():
            return Ready(f"{name} was skipped")
        return self.ask(
            lambda client: hold_status(name, is_waiting="waiting" in (_read(client) or {})), _NOT_ASKED, GONE_IS_DONE
        )


def enter(client: KubeClient, gate_id: str) -> None:
    _write(client, {**(_read(client) or {}), "gate": gate_id})


def is_armed(client: KubeClient, gate: GateRun) -> bool:
    """For a teardown gate's `gate`. With no record, as on a cluster that 0.1.0 made, the gate is the only one."""
    record = _read(client)
    return record is None or record.get("gate") == gate.found.get("id", "")


def note_waiting(client: KubeClient, gate: GateRun, *, is_waiting: bool) -> None:
    record = _read(client) or {"gate": gate.found.get("id", "")}
    if is_waiting and "waiting" not in record:
        # A webhook whose pods have gone may refuse the write, and that is no reason to stop the destroy.
        with contextlib.suppress(ApiFault):
            _write(client, {**record, "waiting": "true"})
    elif not is_waiting and "waiting" in record:
        del record["waiting"]
        _write(client, record)


def _read(client: KubeClient) -> dict[str, str] | None:
    found = client.find(f"{_COLLECTION}/{_NAME}")
    return None if found is None else found.get("data") or {}


def _write(client: KubeClient, data: dict[str, str]) -> None:
    item = {"metadata": {"name": _NAME}, "data": data}
    if _read(client) is None:
        client.send("POST", _COLLECTION, item, fieldManager="firstup")
    else:
        client.send("PUT", f"{_COLLECTION}/{_NAME}", item, fieldManager="firstup")
