"""Upgrades the CRDs in a chart's `crds/` folder, which Helm only ever creates."""

import base64
import functools
import gzip
import json
from collections.abc import Sequence

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import count, sentence
from firstup.gates.base import Condition, Step
from firstup.gates.connection import KubernetesCheck
from firstup.kube.client import Json, KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import Object, is_true

_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# Helm writes under the name of the program that embeds it.
_HELM_MANAGERS = ("helm", "pulumi-resource-kubernetes", "pulumi-resource-kubernetes.exe")


def packed(crds: Sequence[Object]) -> str:
    """Some charts have megabytes of them, and the state keeps a gate's inputs."""
    return base64.b64encode(gzip.compress(json.dumps(crds).encode(), mtime=0)).decode()


class ChartCrdsStep(KubernetesCheck, Step):
    once = True

    release: str

    def __post_init__(self) -> None:
        self._done = 0

    @classmethod
    def describe(cls, old: Condition | None, new: Condition) -> str:
        return "" if old is None else "upgrades the CRDs in the chart's crds/ folder, if it has any"

    @functools.cached_property
    def _crds(self) -> list[Json]:
        return list(json.loads(gzip.decompress(base64.b64decode(self.gate.access["crds"]))))

    def observe(self, client: KubeClient) -> Status:
        for crd in self._crds[self._done :]:
            if not isinstance(status := self._upgrade(client, crd), Ready):
                return status
            self._done += 1
        return Ready(f"{count(self._done, 'CRD')} checked")

    def _upgrade(self, client: KubeClient, crd: Json) -> Status:
        name, manager = crd["metadata"]["name"], f"firstup/{self.release}"
        if owners := _schema_managers(client.find(f"{_CRDS}/{name}")) - {manager, *_HELM_MANAGERS}:
            self.gate.warn(f"The CRD {name} is not upgraded with the chart, since {min(owners)} manages it.")
            return Ready("left alone")
        try:
            applied = client.apply(f"{_CRDS}/{name}", crd, manager)
        except ApiFault as fault:
            if fault.kind != "refused":
                raise
            return Failed(f"the CRD {name} was refused", sentence(fault.detail), "Follow the chart's upgrade notes.")
        return Ready("served") if is_true(applied, "Established") else Waiting(f"the CRD {name} is not served yet")


def _schema_managers(crd: Object | None) -> set[str]:
    entries = crd["metadata"].get("managedFields", []) if crd else []
    return {entry["manager"] for entry in entries if "f:versions" in entry.get("fieldsV1", {}).get("f:spec", {})}
