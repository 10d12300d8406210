"""Lets a cluster's first nodes boot while EKS installs a managed add-on that they need."""

import pulumi

from firstup._pulumi.edges import Resources, unless_sooner
from firstup.addons.context import AddonInstall
from firstup.addons.custody import Custody
from firstup.aws.eks_api import describe_addon
from firstup.aws.preflight import ask_aws

_POLL_SECONDS = 0.5


def once_accepted(
    install: AddonInstall, custody: Custody, cluster: pulumi.Output[str], managed: pulumi.Resource, wait_for: Resources
) -> pulumi.Resource:
    """Stands for `managed` in a node group's edges, except in the run that creates it.

    A gate could not do this: under `--parallel 1` it would hold the only slot, and wait for the add-on for ever.
    """
    is_settled = False

    async def is_creating() -> bool:
        nonlocal is_settled
        if is_settled or not (name := await cluster.future()):
            return False
        which = {"clusterName": name, "addonName": install.addon.name}
        found = await ask_aws(install.parent, lambda aws: describe_addon(aws, which) or {})
        is_settled = found is None or bool(found)
        return bool(found and found["status"] == "CREATING")

    return unless_sooner(install.parent, managed, custody.gate, is_creating, after=wait_for, every=_POLL_SECONDS)
