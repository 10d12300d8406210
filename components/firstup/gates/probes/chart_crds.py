"""Upgrades the CRDs in a chart's `crds/` folder, which Helm only ever creates."""

import base64
import gzip
import json
from collections.abc import Sequence
from contextlib import AbstractContextManager

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import asking
from firstup.gates.status import Failed, Ready, Status, Waiting
from firstup.gates.status.objects import condition
from firstup.gates.status.words import count, sentence
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import Object

_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# Helm writes under the name of the program that embeds it.
_HELM_MANAGERS = ("helm", "pulumi-resource-kubernetes", "pulumi-resource-kubernetes.exe")


def packed(crds: Sequence[Object]) -> str:
    """Some charts have megabytes of them, and the state keeps a gate's inputs."""
    return base64.b64encode(gzip.compress(json.dumps(crds).encode(), mtime=0)).decode()


def probe(job: Job) -> AbstractContextManager[Check]:
    crds = json.loads(gzip.decompress(base64.b64decode(job.access["crds"])))
    manager, left = f"firstup/{job.condition['release']}", list(crds)

    def observe(client: KubeClient) -> Status:
        while left:
            name = left[0]["metadata"]["name"]
            if owners := _schema_managers(client.find(f"{_CRDS}/{name}")) - {manager, *_HELM_MANAGERS}:
                job.warn(f"The CRD {name} is not upgraded with the chart, since {min(owners)} manages it.")
                del left[0]
                continue
            try:
                applied = client.apply(f"{_CRDS}/{name}", left[0], manager)
            except ApiFault as fault:
                if fault.kind != "refused":
                    raise
                return Failed(
                    f"the CRD {name} was refused", sentence(fault.detail), "Follow the chart's upgrade notes."
                )
            if condition(applied, "Established").get("status") != "True":
                return Waiting(f"the CRD {name} is not served yet")
            del left[0]
        return Ready(f"{count(len(crds), 'CRD')} checked")

    return asking(job, observe)


def _schema_managers(crd: Object | None) -> set[str]:
    entries = crd["metadata"].get("managedFields", []) if crd else []
    return {entry["manager"] for entry in entries if "f:versions" in entry.get("fieldsV1", {}).get("f:spec", {})}
