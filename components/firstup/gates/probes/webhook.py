"""Sends a sample object through admission as a server-side dry run, which stores nothing."""

from contextlib import AbstractContextManager

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import asking
from firstup.gates.status import Ready, Status
from firstup.gates.status.webhook import dry_run_status, intercepts, unregistered_status
from firstup.kube.client import Json, KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import ADMISSION_API, with_integers

_ANSWERS_IN_A_ROW = 3  # one replica of several may be up


def probe(job: Job) -> AbstractContextManager[Check]:
    sample = with_integers(job.condition["sample"])
    kind, group = sample["kind"], sample["apiVersion"].rpartition("/")[0]

    def observe(client: KubeClient) -> Status:
        collection = client.collection(sample["apiVersion"], kind, sample["metadata"].get("namespace", "default"))
        if collection is None:
            return unregistered_status(kind, is_served=False)
        hooks = (
            found
            for effect in ("mutating", "validating")
            for found in client.items(f"{ADMISSION_API}/{effect}webhookconfigurations")
        )
        if not intercepts(hooks, group, collection.rpartition("/")[2]):
            return unregistered_status(kind, is_served=True)
        for _ in range(_ANSWERS_IN_A_ROW):
            status = dry_run_status(kind, _dry_run(client, collection, sample))
            if not isinstance(status, Ready):
                break
        return status

    return asking(job, observe)


def _dry_run(client: KubeClient, collection: str, sample: Json) -> ApiFault | None:
    try:
        client.send("POST", collection, sample, dryRun="All")
    except ApiFault as fault:
        return fault
    return None
