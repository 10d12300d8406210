"""What a check could see of a stack, and what it could not."""

import re
from collections.abc import Iterator

from firstup_policies.findings import Notice
from firstup_policies.graph import Resource
from firstup_policies.graph.values import text
from firstup_policies.rules.rule import join_labels
from firstup_policies.stack import types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.pools import POOLS
from firstup_policies.stack.stack import Stack, objects_not_after

_SOUNDS_LIKE_A_CLUSTER = re.compile(r"(Cluster|Kubernetes|Kube|K8s)$")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def clusters_seen(stack: Stack) -> Iterator[str]:
    for cluster in stack.clusters.all:
        pools, addons = len(cluster.of_type(*POOLS)), len(cluster.of_type(types.ADDON))
        objects = sum(map(len, cluster.objects.values()))
        if cluster.resource or pools or addons or objects:
            name = cluster.resource.label if cluster.resource else "a cluster that is made elsewhere"
            yield f"{name}, with {count(pools, 'pool')}, {count(addons, 'add-on')} and {count(objects, 'object')}"


def blind_spots(stack: Stack) -> Iterator[Notice]:
    if not stack.graph.resources:
        yield Notice("empty-stack", "The stack has no resources. To check a new one, give its preview.")
    if stack.unrendered:
        names = join_labels(stack.unrendered)
        yield Notice("undecided", f"Nothing inside {names} was checked: a preview shows it once the cluster exists.")
    for cluster in stack.clusters.all:
        for provider in () if cluster.resource else cluster.objects:
            if message := _unknown_kind(stack, provider) or _read_again(stack, cluster, provider):
                yield Notice("undecided", message, urn=provider.urn)


def _unknown_kind(stack: Stack, provider: Resource) -> str | None:
    for source in stack.graph.sources(provider, "kubeconfig"):
        is_known = source.type in types.CLUSTERS or source.type.startswith(("kubernetes:", "firstup:"))
        if _SOUNDS_LIKE_A_CLUSTER.search(source.kind) and not (is_known or source.is_external):
            return (
                f"{source.label} is a kind of cluster that the pack does not know. "
                f"Whether the objects of {provider.label} wait for its nodes was not checked."
            )
    return None


def _read_again(stack: Stack, cluster: Cluster, provider: Resource) -> str | None:
    """Pulumi records no edge from a read to the source of its ID, which may be a pool."""
    for read in (source for source in stack.graph.sources(provider, "kubeconfig") if source.is_external):
        for own in stack.clusters.all:
            made, pools = own.made_as(read.type), own.of_type(*POOLS)
            # An ID that is known before the stack's own cluster has one is another cluster's.
            if not (made and pools) or text(read.state, "id") not in ("", text(made.state, "id")):
                continue
            if any(objects_not_after({provider: cluster.objects[provider]}, pools)):
                return (
                    f"{provider.label} takes its kubeconfig from {read.label}, which may be {made.label} read again. "
                    f"Whether its objects wait for {join_labels(pools, 'or')} was not checked. "
                    "Use the outputs of the cluster itself."
                )
    return None
