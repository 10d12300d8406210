"""Gives an autoscaled node group its bounds, and the size of the group that it replaces.

The provider sends a size with every change of the bounds, from the state or from before an hour's rolling update.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import count, sentence
from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.clusters.sizes import WithSizes, namesakes
from firstup.gates.base import Step
from firstup.gates.connection import OnCluster
from firstup.gates.loop import CLOUD_API
from firstup.kube.client import KubeClient
from firstup.kube.nodes import nodes_status, selector_of


class PoolSizeStep(WithSizes, OnCluster, Step):
    pace = CLOUD_API

    group: str
    labels: dict[str, str]
    is_reachable: bool

    def __post_init__(self) -> None:
        self._is_sent = False
        self._update_id: str | None = None
        self._inherited: int | None = None
        self._live_size = 0

    @functools.cached_property
    def _aws(self) -> Aws:
        return Aws(self.gate.access["eks"]["owner"])

    @property
    def _cluster(self) -> str:
        return str(self.gate.access["eks"]["cluster"])

    def run(self) -> Status:
        if not self.is_or_was_autoscaled:
            return Ready("the pool has a fixed size")
        status = calling(self._aws, self._resize)()
        # EKS calls an update successful before its nodes have joined, and the old group's pods need them.
        needs_nodes = self._inherited is not None and self.is_reachable
        return self.connection.ask(self._count_nodes) if isinstance(status, Ready) and needs_nodes else status

    def _count_nodes(self, client: KubeClient) -> Status:
        selector = selector_of(self.labels)
        return nodes_status(list(client.items("/api/v1/nodes", labelSelector=selector)), self._live_size, selector)

    def _resize(self) -> Status:
        eks, which = self._aws.client("eks"), {"nodegroupName": self.group}
        group = eks.describe_nodegroup(clusterName=self._cluster, **which)["nodegroup"]
        self._live_size = group["scalingConfig"]["desiredSize"]
        if not self._is_sent:
            if changes := self._changes(eks, group["scalingConfig"]):
                reply = eks.update_nodegroup_config(clusterName=self._cluster, **which, scalingConfig=changes)
                self._update_id, self._live_size = reply["update"]["id"], changes.get("desiredSize", self._live_size)
            self._is_sent = True
        if self._update_id:
            update = eks.describe_update(name=self._cluster, **which, updateId=self._update_id)["update"]
            if update["status"] == "InProgress":
                return Waiting(f"EKS is scaling {self.group} to {count(self._live_size, 'node')}")
            if update["status"] != "Successful":
                errors = " ".join(sentence(error["errorMessage"]) for error in update.get("errors", []))
                return Failed(f"EKS could not scale {self.group}", errors)
        return Ready(f"{self.group} has {count(self._live_size, 'node')}")

    def _changes(self, eks: Any, live: dict[str, int]) -> dict[str, int]:
        if self.autoscaled:
            self._inherited = max(self._former_sizes(eks), default=None)
        wanted = {"minSize": self.min_size, "maxSize": self.max_size}
        wanted["desiredSize"] = self.wanted_size(live["desiredSize"], self._inherited)
        return {key: value for key, value in wanted.items() if value != live[key]}

    def _former_sizes(self, eks: Any) -> Iterator[int]:
        names: list[str] = []
        if previous := self.gate.previous:
            names = [previous["group"]] if previous["group"] != self.group else []
        else:
            # A first `up` has no use for the list, so it does not fail for want of the right to it.
            with _unless("AccessDeniedException"):
                listed = eks.get_paginator("list_nodegroups").paginate(clusterName=self._cluster)
                names = namesakes(self.group, listed.search("nodegroups"))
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
