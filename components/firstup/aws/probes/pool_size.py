"""Gives an autoscaled node group its bounds, and the size of the group that it replaces.

The provider sends a size with every change of the bounds, from the state or from before an hour's rolling update.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import asking
from firstup.gates.status import Failed, Ready, Status, Waiting
from firstup.gates.status.nodes import nodes_status
from firstup.gates.status.pool_settings import is_or_was_autoscaled, namesakes, wanted_size
from firstup.gates.status.words import count, sentence
from firstup.kube.client import KubeClient
from firstup.kube.nodes import selector_of


@contextlib.contextmanager
def probe(job: Job) -> Iterator[Check]:
    if not is_or_was_autoscaled(job):
        yield lambda: Ready("the pool has a fixed size")
        return
    aws = Aws(job.access["eks"]["owner"])
    sizing, selector = _Sizing(job, aws), selector_of(job.condition["labels"])

    def count_nodes(client: KubeClient) -> Status:
        return nodes_status(list(client.items("/api/v1/nodes", labelSelector=selector)), sizing.size, selector)

    resize = calling(aws, sizing)
    with asking(job, count_nodes) as await_nodes:

        def check() -> Status:
            status = resize()
            # EKS calls an update successful before its nodes have joined, and the old group's pods need them.
            needs_nodes = sizing.inherited is not None and job.condition["isReachable"]
            return await_nodes() if isinstance(status, Ready) and needs_nodes else status

        yield check


class _Sizing:
    def __init__(self, job: Job, aws: Aws) -> None:
        self._job, self._aws = job, aws
        self._cluster, self._name = job.access["eks"]["cluster"], job.condition["group"]
        self._is_sent = False
        self._update_id: str | None = None
        self.inherited: int | None = None
        self.size = 0

    def __call__(self) -> Status:
        eks, which = self._aws.client("eks"), {"nodegroupName": self._name}
        group = eks.describe_nodegroup(clusterName=self._cluster, **which)["nodegroup"]
        self.size = group["scalingConfig"]["desiredSize"]
        if not self._is_sent:
            if changes := self._changes(eks, group["scalingConfig"]):
                reply = eks.update_nodegroup_config(clusterName=self._cluster, **which, scalingConfig=changes)
                self._update_id, self.size = reply["update"]["id"], changes.get("desiredSize", self.size)
            self._is_sent = True
        if self._update_id:
            update = eks.describe_update(name=self._cluster, **which, updateId=self._update_id)["update"]
            if update["status"] == "InProgress":
                return Waiting(f"EKS is scaling {self._name} to {count(self.size, 'node')}")
            if update["status"] != "Successful":
                errors = " ".join(sentence(error["errorMessage"]) for error in update.get("errors", []))
                return Failed(f"EKS could not scale {self._name}", errors)
        return Ready(f"{self._name} has {count(self.size, 'node')}")

    def _changes(self, eks: Any, live: dict[str, int]) -> dict[str, int]:
        condition = self._job.condition
        if condition["autoscaled"]:
            self.inherited = max(self._former_sizes(eks), default=None)
        wanted = {key: int(condition[key]) for key in ("minSize", "maxSize")}
        wanted["desiredSize"] = wanted_size(condition, live["desiredSize"], self.inherited)
        return {key: value for key, value in wanted.items() if value != live[key]}

    def _former_sizes(self, eks: Any) -> Iterator[int]:
        names: list[str] = []
        if previous := self._job.previous:
            names = [previous["group"]] if previous["group"] != self._name else []
        else:
            # A first `up` has no use for the list, so it does not fail for want of the right to it.
            with _unless("AccessDeniedException"):
                listed = eks.get_paginator("list_nodegroups").paginate(clusterName=self._cluster)
                names = namesakes(self._name, listed.search("nodegroups"))
        for name in names:
            with _unless("ResourceNotFoundException"):
                group = eks.describe_nodegroup(clusterName=self._cluster, nodegroupName=name)["nodegroup"]
                yield group["scalingConfig"]["desiredSize"]


@contextlib.contextmanager
def _unless(code: str) -> Iterator[None]:
    try:
        yield
    except ERRORS as error:
        if error_code(error) != code:
            raise
