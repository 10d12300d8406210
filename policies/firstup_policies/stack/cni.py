"""Whether the nodes of an EKS cluster start with the CNI plugin that EKS installs."""

import re

from firstup_policies.graph import Resource
from firstup_policies.graph.values import dig, mapping
from firstup_policies.stack import objects, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.pools import POOLS
from firstup_policies.stack.stack import Stack

_DELETES = re.compile(r"\bdelete\b[^\n;&|]*\baws-node\b")
_PATCHES = re.compile(r"\bpatch\b[^\n;&|]*\baws-node\b.*(nodeSelector|affinity)", re.DOTALL)


def may_lack_cni(stack: Stack, cluster: Cluster) -> bool:
    """Its first nodes may stay NotReady until the program's own CNI plugin runs."""
    pools = cluster.of_type(*POOLS)
    return cluster.has_no_bootstrap_addons or any(not r.after_any(pools) for r in _removals(stack, cluster, sure=False))


def lacks_cni(stack: Stack, cluster: Cluster, pool: Resource) -> bool:
    """This pool's nodes are sure to."""
    return cluster.has_no_bootstrap_addons or pool.after_any(_removals(stack, cluster, sure=True))


def _removals(stack: Stack, cluster: Cluster, *, sure: bool) -> list[Resource]:
    """What deletes `aws-node`, or keeps it off nodes. An affinity or a command's patch may leave it on some."""
    if not (eks := cluster.made_as(types.EKS_CLUSTER)):
        return []
    labels = {key for pool in cluster.of_type(*POOLS) for key in mapping(pool.inputs, "labels")}
    found = []
    for patch in cluster.of_type(types.DAEMON_SET, f"{types.DAEMON_SET}Patch"):
        if patch.text("metadata", "name") == "aws-node":
            selector, affinity = (dig(objects.pod_template(patch), "spec", key) for key in ("nodeSelector", "affinity"))
            unmatched = any("kubernetes.io/" not in key for key in mapping(selector).keys() - labels)
            if unmatched or (not sure and patch.type != types.DAEMON_SET and (selector or affinity)):
                found.append(patch)
    for command in stack.graph.of_type(*types.COMMANDS):
        script = command.text("create")
        if command.after(eks) and (_DELETES.search(script) or (not sure and _PATCHES.search(script))):
            found.append(command)
    return found
