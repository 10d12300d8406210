"""Installs an EKS add-on, then has EKS let go of it: while EKS manages one, it undoes other owners' changes."""

import functools
from collections.abc import Mapping
from typing import Any

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.aws.eks_api import describe_addon
from firstup.aws.session import Aws, calling
from firstup.gates.base import Step
from firstup.gates.connection import KubernetesCheck
from firstup.gates.loop import CLOUD_API
from firstup.kube.client import KubeClient

_OURS = "firstup.io/install-once"


class AddonOnceStep(KubernetesCheck, Step):
    pace = CLOUD_API
    once = True
    does = "installs the add-on if it is missing, and then has EKS let go of it"

    addon: str
    workloads: list[str]

    def __post_init__(self) -> None:
        self._has_let_go = False

    @functools.cached_property
    def _aws(self) -> Aws:
        return Aws(self.gate.access["eks"]["owner"])

    def observe(self, client: KubeClient) -> Status:
        return calling(self._aws, lambda: self._install(client))()

    def _install(self, client: KubeClient) -> Status:
        aws, which = self._aws, {"clusterName": self.gate.access["eks"]["cluster"], "addonName": self.addon}
        addon = describe_addon(aws, which)
        if addon is None:
            if self._has_let_go or any(client.find(path) for path in self.workloads):
                return Ready("installed")
            aws.client("eks").create_addon(**which, **self.gate.access["request"], tags={_OURS: "true"})
            return Waiting(f"add-on {self.addon} is CREATING")
        if _OURS not in addon.get("tags", {}):
            # Ours until this run, whose end drops it with `preserve`; or someone else's.
            return Ready("already installed")
        status = addon_status(addon)
        if isinstance(status, Ready):
            aws.client("eks").delete_addon(**which, preserve=True)
        self._has_let_go = isinstance(status, Ready) or addon["status"] == "DELETING"
        return Waiting("EKS is letting go of the add-on") if self._has_let_go else status


def addon_status(addon: Mapping[str, Any]) -> Status:
    seen = f"add-on {addon['addonName']} is {addon['status']}"
    if addon["status"] == "ACTIVE":
        return Ready(seen)
    issues = " ".join(sentence(issue.get("message", "")) for issue in addon.get("health", {}).get("issues", []))
    if addon["status"].endswith("FAILED"):
        return Failed(seen, issues, "Fix that, and delete the add-on with `aws eks delete-addon --preserve`.")
    return Waiting(seen, issues, "Check that its pods can run.")
