"""Waits, on destroy, until the load balancers and nodes that a cluster made for itself are gone."""

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence

from firstup.gates.loop import KUBERNETES, Check, Clock, wait_until
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import GONE_IS_DONE, asking
from firstup.gates.probes.teardown_record import is_armed, note_waiting
from firstup.gates.status import Ready, Status, Waiting
from firstup.gates.status.objects import is_leaving
from firstup.gates.status.teardown import (
    STILL_FENCED,
    holders_status,
    holds_cloud_resources,
    lingering_status,
    surviving_volumes,
)
from firstup.kube.client import Json, KubeClient
from firstup.kube.fence import REMOVE_COMMAND, FenceRemoval, raise_fence
from firstup.kube.objects import Ref
from firstup.optional import load

# By the key under which a cloud keeps its part of `access`.
_CLOUD_CHECKS = {
    "eks": "firstup.aws.probes.balancers:check_gone",
    "kapsule": "firstup.scaleway.probes.balancers:check_gone",
}
_HOLDERS = (
    ("", "Service"),
    ("networking.k8s.io", "Ingress"),
    ("gateway.networking.k8s.io", "Gateway"),
    ("karpenter.sh", "NodePool"),
    ("karpenter.sh", "NodeClaim"),
)
_GRACE_SECONDS = 10
_REMOVAL_SECONDS = 30


@contextlib.contextmanager
def probe(job: Job) -> Iterator[Check]:
    in_cloud = cloud_checks(job)
    observer = _Observer(job, in_cloud)
    status: Status = Waiting("not yet asked")
    with asking(job, observer, GONE_IS_DONE) as in_cluster:

        def check() -> Status:
            nonlocal status
            seen = in_cluster() if job.condition["askCluster"] else None
            status = first_unready(in_cloud) if seen is None or seen is GONE_IS_DONE else seen
            return status

        try:
            yield check
        finally:
            # Once the gate has passed, the policy keeps new balancers away until the cluster is gone.
            if not isinstance(status, Ready) and observer.stop():
                _remove_fence(job)


def cloud_checks(job: Job) -> list[Check]:
    return [load(target)(job.access[key]) for key, target in _CLOUD_CHECKS.items() if key in job.access]


def first_unready(checks: Sequence[Check]) -> Status:
    status: Status = Ready("nothing to wait for")
    for check in checks:
        if not isinstance(status := check(), Ready):
            break
    return status


def _remove_fence(job: Job) -> None:
    remove = FenceRemoval()
    with asking(job, lambda client: Ready("removed") if remove(client) else STILL_FENCED, GONE_IS_DONE) as check:
        # On a clock of its own, which Ctrl-C has not stopped.
        last = wait_until(check, timeout=_REMOVAL_SECONDS, pace=KUBERNETES, report=lambda _: None, clock=Clock()).last
    if not isinstance(last, Ready):
        job.warn(
            f"The policy that refuses new load balancers may still be in force: {last.seen}. "
            f"The next `pulumi up` removes it, as does: {REMOVE_COMMAND}"
        )


class _Observer:
    def __init__(self, job: Job, in_cloud: Sequence[Check]) -> None:
        self._job, self._in_cloud = job, in_cloud
        self._deletes = job.condition["deleteOutsideObjects"]
        self._grace_ends = time.monotonic() + _GRACE_SECONDS
        self._is_armed = self._may_be_fenced = self._is_fenced = self._is_stopped = False
        self._named_volumes = False
        self._fencing = threading.Lock()

    def stop(self) -> bool:
        """Whether the policy may be there. A look that the loop has given up on cannot install it after this."""
        with self._fencing:
            self._is_stopped = True
            return self._may_be_fenced

    def __call__(self, client: KubeClient) -> Status:
        self._is_armed = self._is_armed or is_armed(client, self._job)
        if not self._is_armed:
            return Ready("the cluster stays, so its load balancers do too")
        status = first_unready([lambda: self._in_cluster(client), *self._in_cloud])
        note_waiting(client, self._job, is_waiting=not isinstance(status, Ready))
        return status

    def _in_cluster(self, client: KubeClient) -> Status:
        if self._deletes and not self._is_fenced:
            with self._fencing:
                if not self._is_stopped:
                    self._may_be_fenced = True
                    self._is_fenced = raise_fence(client)
            if not self._is_fenced:
                return Waiting("the API does not yet refuse new load balancers", advice="Check the control plane.")
        holders = find_holders(client)
        if self._deletes and holders:
            _delete(client, holders)
            return lingering_status(holders)
        if not holders and not self._named_volumes:
            if note := surviving_volumes(list(client.items("/api/v1/persistentvolumes"))):
                self._job.warn(note)
            self._named_volumes = True
        return holders_status(holders, may_still_go=time.monotonic() < self._grace_ends)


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
