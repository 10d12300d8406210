"""Lets the pools start while a before-nodes chart's hook waits for a node, since Helm always waits for a hook."""

from functools import partial

import pulumi

from firstup._pulumi.edges import Resources, unless_sooner
from firstup.addons.context import AddonInstall
from firstup.addons.custody import Custody
from firstup.kube import releases
from firstup.kube.client import KubeClient
from firstup.kube.objects import Ref, condition

_POLL_SECONDS = 1
_PODS_OF = {"Job": ("labelSelector", "job-name"), "Pod": ("fieldSelector", "metadata.name")}


def submitted(
    install: AddonInstall, custody: Custody, release: pulumi.Resource, wait_for: Resources
) -> pulumi.Resource:
    """Stands for `release` in edges, unless Helm cannot finish it without a node."""

    async def needs_a_node() -> bool:
        if hook := await custody.ask_once(partial(_hook_without_node, install.addon.release)):
            pulumi.log.info(f"The hook {hook.title} needs a node, so the pools start beside it.", install.parent)
        return hook is not None

    # An earlier look could leave a miss for the API's name in the resolver's cache.
    return unless_sooner(install.parent, release, custody.gate, needs_a_node, after=wait_for, every=_POLL_SECONDS)


def _hook_without_node(release: Ref, client: KubeClient) -> Ref | None:
    for hook in releases.running_hooks(client, release):
        if hook.kind not in _PODS_OF:
            continue
        selector, key = _PODS_OF[hook.kind]
        pods = client.items(f"/api/v1/namespaces/{hook.namespace}/pods", **{selector: f"{key}={hook.name}"})
        if any(condition(pod, "PodScheduled").get("reason") == "Unschedulable" for pod in pods):
            return hook
    return None
