import re

from firstup_policies.graph import Resource
from firstup_policies.graph.values import HIDDEN
from firstup_policies.rules.example import KAPSULE_CLUSTER, KAPSULE_POOL, Example
from firstup_policies.rules.rule import Race, Rule, Verdicts, join_labels
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack, objects_not_after

_LOGIN = re.compile(r"kube.?config|get-credentials|kubernetes config", re.IGNORECASE)


def find(stack: Stack) -> Verdicts:
    if not (clusters := stack.graph.of_type(*types.CLUSTERS)):
        return
    # A command that writes the kubeconfig makes the ambient one the right one.
    logins = [
        command
        for command in stack.graph.of_type(types.LOCAL_COMMAND)
        if command.after_any(clusters) and (command.get("create") is HIDDEN or _LOGIN.search(command.text("create")))
    ]
    names = join_labels(clusters, "or")
    harm = f"It goes to the cluster in this machine's kubeconfig, which on a new stack is not {names}."
    for cluster in stack.clusters.all:
        for provider, objects in cluster.objects.items():
            if not _is_ambient(provider, clusters):
                continue
            fix = f"Set kubeconfig on {provider.label} from the cluster's outputs."
            if provider.is_default_provider:
                fix = "Give it a `provider` whose kubeconfig comes from the cluster's outputs."
            for subject in objects_not_after({provider: objects}, logins):
                # What the clusters themselves wait for cannot be meant for them.
                if not all(made.after(subject) for made in clusters):
                    yield Race(subject, [], harm, fix=fix, related=clusters, on_provider=True)


def _is_ambient(provider: Resource, clusters: list[Resource]) -> bool:
    if provider.is_external or any(provider.get(name) for name in ("kubeconfig", "context", "cluster")):
        return False
    return provider.is_default_provider or provider.get("kubeconfig") == "" or provider.after_any(clusters)


RULE = Rule(
    "ambient-kubeconfig",
    "mandatory",
    find,
    summary="The stack creates a cluster, but a Kubernetes object goes to the cluster in the local kubeconfig.",
    why="""
        A Kubernetes object without an explicit provider uses the ambient kubeconfig: `$KUBECONFIG` or `~/.kube/config`
        on the machine that runs Pulumi. On a new stack, that file points to no cluster or to some other cluster,
        perhaps production. A provider whose `kubeconfig` is empty also uses the ambient kubeconfig.
    """,
    silent=(
        "The stack creates no cluster.",
        "The stack's config sets `kubernetes:context` or `kubernetes:kubeconfig`.",
        (
            "The object has an explicit provider that does not depend on any cluster of the stack, such as a provider "
            "for a management cluster."
        ),
        "The object depends on a local command that writes the kubeconfig.",
    ),
    example=Example(
        setup=(
            KAPSULE_CLUSTER,
            KAPSULE_POOL,
        ),
        wrong="""
            # Wrong: the namespace goes to whichever cluster kubectl points to.
            k8s.core.v1.Namespace("orders")
        """,
        right="""
            provider = k8s.Provider(
                "shop",
                kubeconfig=kubeconfig,
                opts=pulumi.ResourceOptions(depends_on=[workers]),
            )
            k8s.core.v1.Namespace("orders", opts=pulumi.ResourceOptions(provider=provider))
        """,
    ),
)
