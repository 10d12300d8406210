"""What kubeadm's gates remember from run to run. A preview knows it, and no host is asked."""

import secrets
from typing import Any

from firstup.errors import GateError
from firstup.gates.probes import Job
from firstup.gates.skipping import skipped_names
from firstup.gates.status import instances


def with_id(job: Job) -> dict[str, Any]:
    """The ID tells a gate from the one that it replaces."""
    return {**job.condition, "id": (job.previous or {}).get("id") or secrets.token_hex(8)}


def with_stack(job: Job) -> dict[str, Any]:
    """A stack's name may change, and another backend may have the same one, so it gets an ID too.

    `revision` makes every node's gate look again when an edit that failed on one of them is undone.
    """
    now, before = job.condition, job.previous or {}
    first = {"id": secrets.token_hex(8), "hasOldClaims": job.previous is not None}
    revision = before.get("revision", 0) + (before.get("settings") != now["settings"])
    return {**now, "stack": {**before.get("stack", first), **now["stack"]}, "revision": revision}


def of_instances(job: Job) -> dict[str, Any]:
    before = (job.previous or {}).get("instances", {})
    now = instances.remember(before, job.condition["instances"])
    if behind := instances.behind(now):
        if not (instances.is_under_way(before, now) or job.condition["gate"] in skipped_names()):
            raise GateError(behind)
        job.warn(behind)
    # No more than the next run needs, so that an output which a preview lacks shows as no change.
    kept = {name: {key: one[key] for key in ("id", "isController", "madeFrom")} for name, one in now.items()}
    return {**job.condition, "instances": kept}
