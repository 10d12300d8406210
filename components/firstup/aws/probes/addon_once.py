"""Installs an EKS add-on, then has EKS let go of it: while EKS manages one, it undoes other owners' changes."""

import contextlib
from collections.abc import Iterator

from firstup.aws.probes.managed_addon import describe
from firstup.aws.session import Aws, calling
from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.probes.kubernetes import asking
from firstup.gates.status import Ready, Status, Waiting
from firstup.gates.status.aws import addon_status
from firstup.kube.client import KubeClient

_OURS = "firstup.io/install-once"


@contextlib.contextmanager
def probe(job: Job) -> Iterator[Check]:
    eks = job.access["eks"]
    aws = Aws(eks["owner"])
    which = {"clusterName": eks["cluster"], "addonName": job.condition["addon"]}
    has_let_go = False

    def observe(client: KubeClient) -> Status:
        nonlocal has_let_go
        addon = describe(aws, which)
        if addon is None:
            if has_let_go or any(client.find(path) for path in job.condition["workloads"]):
                return Ready("installed")
            aws.client("eks").create_addon(**which, **job.access["request"], tags={_OURS: "true"})
            return Waiting(f"add-on {which['addonName']} is CREATING")
        if _OURS not in addon.get("tags", {}):
            # Ours until this run, whose end drops it with `preserve`; or someone else's.
            return Ready("already installed")
        status = addon_status(addon)
        if isinstance(status, Ready):
            aws.client("eks").delete_addon(**which, preserve=True)
        has_let_go = isinstance(status, Ready) or addon["status"] == "DELETING"
        return Waiting("EKS is letting go of the add-on") if has_let_go else status

    with asking(job, lambda client: calling(aws, lambda: observe(client))()) as check:
        yield check
