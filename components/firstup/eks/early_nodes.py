"""Lets a new cluster's nodes boot while EKS installs a managed add-on that they need."""

from datetime import UTC, datetime

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import Resources, unless_sooner
from firstup.addons.context import AddonInstall
from firstup.addons.custody import Custody
from firstup.aws.eks_api import describe_addon
from firstup.aws.preflight import ask_aws

_POLL_SECONDS = 0.5


def once_accepted(
    install: AddonInstall, custody: Custody, cluster: aws.eks.Cluster, managed: pulumi.Resource, wait_for: Resources
) -> pulumi.Resource:
    """Stands for `managed` in a node group's edges, except in the run that creates the cluster.

    A gate could not do this: under `--parallel 1` it would hold the only slot, and wait for the add-on for ever.
    """
    # In the spelling of `created_at`. A wrong clock costs only the head start, or a needless question.
    run_began, has_answer = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"), False

    async def is_creating() -> bool:
        nonlocal has_answer
        if has_answer or (await cluster.created_at.future() or "") < run_began:
            return False
        which = {"clusterName": str(await cluster.name.future()), "addonName": install.addon.name}
        found = await ask_aws(install.parent, lambda api: describe_addon(api, which) or {})
        has_answer = found != {}
        return bool(found and found["status"] == "CREATING")

    return unless_sooner(install.parent, managed, custody.gate, is_creating, after=wait_for, every=_POLL_SECONDS)
