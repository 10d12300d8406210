"""Waits, on destroy, until the load balancers and nodes that a cluster made for itself are gone."""

import contextlib
import functools
import threading
import time
from collections.abc import Sequence

from firstup._support.status import Ready, Status, Waiting
from firstup.clusters.teardown.admission_policy import REMOVE_COMMAND, Unblock, block_new_load_balancers
from firstup.clusters.teardown.record import TeardownGate, enter, is_armed, note_waiting
from firstup.clusters.teardown.status import (
    STILL_BLOCKED,
    holders_status,
    holds_cloud_resources,
    lingering_status,
    surviving_volumes,
)
from firstup.gates.base import Check, Cleanup, GateRun
from firstup.gates.cloud import clouds_in
from firstup.gates.connection import GONE_IS_DONE, GONE_IS_FATAL, Connection
from firstup.gates.loop import CLOUD_API, KUBERNETES, Clock, Poll, wait_until
from firstup.kube.client import Json, KubeClient
from firstup.kube.karpenter import pool_of
from firstup.kube.objects import Ref, is_leaving

_HOLDERS = (
    ("", "Service"),
    ("networking.k8s.io", "Ingress"),
    ("gateway.networking.k8s.io", "Gateway"),
    ("karpenter.sh", "NodePool"),
    ("karpenter.sh", "NodeClaim"),
)
_IDLE = "it acts when the cluster is destroyed"
_GRACE_SECONDS = 10
_REMOVAL_SECONDS = 30


class Teardown(TeardownGate, Check, Cleanup):
    pace = CLOUD_API

    delete_outside_objects: bool
    own_node_pools: tuple[str, ...] = ()
    """Those that the stack deletes after this gate, since the controllers that it waits for may run on their nodes."""

    def __post_init__(self) -> None:
        self._grace_ends = time.monotonic() + _GRACE_SECONDS
        self._is_armed = self._may_be_blocked = self._is_blocked = self._is_stopped = False
        self._has_passed = self._named_volumes = False
        self._blocking = threading.Lock()

    def run(self) -> Status:
        """A new teardown gate enters itself, since a targeted `up` may replace it and leave the record gate alone."""
        if self.gate.previous is not None:
            return Ready(_IDLE, self.gate.found)
        ready = Ready(_IDLE, {"id": self.id})

        def observe(client: KubeClient) -> Status:
            enter(client, self.id)
            return ready

        return self.ask(observe, ready, GONE_IS_FATAL)

    def clean_up(self) -> Status:
        seen = self.ask(self._observe, GONE_IS_DONE, GONE_IS_DONE)
        status = first_unready(self._in_cloud) if seen is GONE_IS_DONE else seen
        self._has_passed = isinstance(status, Ready)
        return status

    def close(self) -> None:
        with self._blocking:
            self._is_stopped = True  # A poll that the loop has given up on cannot install the policy after this.
        # Once the gate has passed, the policy keeps new load balancers away until the cluster is gone.
        if self._may_be_blocked and not self._has_passed:
            _unblock(self.gate)
        super().close()

    @functools.cached_property
    def _in_cloud(self) -> list[Poll]:
        return cloud_checks(self.gate)

    def _observe(self, client: KubeClient) -> Status:
        self._is_armed = self._is_armed or is_armed(client, self.gate)
        if not self._is_armed:
            return Ready("the cluster stays, so its load balancers do too")
        status = first_unready([lambda: self._in_cluster(client), *self._in_cloud])
        note_waiting(client, self.gate, is_waiting=not isinstance(status, Ready))
        return status

    def _in_cluster(self, client: KubeClient) -> Status:
        if self.delete_outside_objects and not self._is_blocked:
            with self._blocking:
                if not self._is_stopped:
                    self._may_be_blocked = True
                    self._is_blocked = block_new_load_balancers(client)
            if not self._is_blocked:
                return Waiting("the API does not yet refuse new load balancers", advice="Check the control plane.")
        holders = {ref: item for ref, item in find_holders(client).items() if not self._goes_later(ref, item)}
        if self.delete_outside_objects and holders:
            _delete(client, holders)
            return lingering_status(holders)
        if not holders and not self._named_volumes:
            if note := surviving_volumes(list(client.items("/api/v1/persistentvolumes"))):
                self.gate.warn(note)
            self._named_volumes = True
        return holders_status(holders, may_still_go=time.monotonic() < self._grace_ends)

    def _goes_later(self, ref: Ref, item: Json) -> bool:
        pool = ref.name if ref.kind == "NodePool" else pool_of(item)
        return ref.group == "karpenter.sh" and pool in self.own_node_pools


def cloud_checks(gate: GateRun) -> list[Poll]:
    return [cloud.load_balancers_gone() for cloud in clouds_in(gate.access)]


def first_unready(checks: Sequence[Poll]) -> Status:
    status: Status = Ready("nothing to wait for")
    for check in checks:
        if not isinstance(status := check(), Ready):
            break
    return status


def _unblock(gate: GateRun) -> None:
    unblock = Unblock()
    with contextlib.closing(Connection(gate.access)) as connection:

        def poll() -> Status:
            return connection.ask(lambda client: Ready("removed") if unblock(client) else STILL_BLOCKED, GONE_IS_DONE)

        # On a clock of its own, which Ctrl-C has not stopped.
        last = wait_until(poll, timeout=_REMOVAL_SECONDS, pace=KUBERNETES, report=lambda _: None, clock=Clock()).last
    if not isinstance(last, Ready):
        gate.warn(
            f"The policy that refuses new load balancers may still be in force: {last.seen}. "
            f"The next `pulumi up` removes it, as does: {REMOVE_COMMAND}"
        )


def find_holders(client: KubeClient) -> dict[Ref, Json]:
    return {
        Ref(group, kind, item["metadata"].get("namespace", ""), item["metadata"]["name"]): item
        for group, kind in _HOLDERS
        if (collection := client.collection_in_group(group, kind))
        for item in client.items(collection)
        if holds_cloud_resources(kind, item)
    }


def _delete(client: KubeClient, holders: dict[Ref, Json]) -> None:
    for ref, item in holders.items():
        if not is_leaving(item):
            client.delete(f"{client.collection_in_group(ref.group, ref.kind, ref.namespace)}/{ref.name}")
