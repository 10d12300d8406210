"""Reads a workload and, while it is not ready, the pods and nodes that say why."""

import time
from contextlib import AbstractContextManager

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import asking
from firstup.gates.status import Ready, Status
from firstup.gates.status.pods import unscheduled
from firstup.gates.status.workload import Wanted, workload_status
from firstup.kube.client import Json, KubeClient
from firstup.kube.faults import ApiFault

# Lists are dear on a large cluster, and only the explanation needs them.
_EXPLAIN_EVERY_SECONDS = 3
_OPERATORS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}


def probe(job: Job) -> AbstractContextManager[Check]:
    given = job.condition
    wanted = Wanted(given["kind"], given["namespace"], given["name"], given["allowZero"], job.configured_at)
    return asking(job, WorkloadObserver(wanted))


class WorkloadObserver:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self._pods: list[Json] = []
        self._nodes: list[Json] = []
        self._list_again_at = 0.0

    def __call__(self, client: KubeClient) -> Status:
        wanted = self._wanted
        workload = client.find(f"/apis/apps/v1/namespaces/{wanted.namespace}/{wanted.kind.lower()}s/{wanted.name}")
        status = workload_status(wanted, workload)
        if workload is None or isinstance(status, Ready):
            return status
        if time.monotonic() >= self._list_again_at:
            self._list_again_at = time.monotonic() + _EXPLAIN_EVERY_SECONDS
            self._list(client, workload)
        return workload_status(wanted, workload, self._pods, self._nodes)

    def _list(self, client: KubeClient, workload: Json) -> None:
        path = f"/api/v1/namespaces/{self._wanted.namespace}/pods"
        try:
            pods = list(client.items(path, labelSelector=_selector(workload["spec"]["selector"])))
            self._nodes = list(client.items("/api/v1/nodes")) if unscheduled(pods) else []
            self._pods = pods
        except ApiFault as fault:
            # Someone who may read only the workload still gets its verdict.
            if fault.kind != "forbidden":
                raise


def _selector(selector: Json) -> str:
    terms = [f"{key}={value}" for key, value in (selector.get("matchLabels") or {}).items()]
    for term in selector.get("matchExpressions") or []:
        terms.append(_OPERATORS[term["operator"]].format(key=term["key"], values=",".join(term.get("values") or [])))
    return ",".join(terms)
