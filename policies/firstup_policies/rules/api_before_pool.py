from firstup_policies.graph.values import is_false
from firstup_policies.rules.example import KAPSULE_CLUSTER, KAPSULE_POOL, Example
from firstup_policies.rules.rule import Race, Rule, Verdicts, join_labels
from firstup_policies.stack import types
from firstup_policies.stack.access import first_pools
from firstup_policies.stack.stack import Stack, gates, objects_not_after

_HARM = (
    "The DNS name of a Kapsule cluster's API does not resolve until the cluster has a pool. "
    "The provider tries once, and then fails every object with 'cluster is unreachable'."
)


def find(stack: Stack) -> Verdicts:
    waits = [
        resource
        for token, resources in stack.graph.by_type.items()
        if token in types.COMMANDS or ":dynamic" in token or token.startswith("time:")
        for resource in resources
    ]
    for cluster in stack.clusters.all:
        if not (pools := first_pools(cluster)):
            continue
        awaited = [pool for pool in pools if not is_false(pool.get("waitForPoolReady"))]
        # A pool that does not wait for itself needs something after it that does.
        enough = awaited + gates(cluster, "api", "nodes") + [wait for wait in waits if wait.after_any(pools)]
        for subject in objects_not_after(cluster.objects, enough):
            if unawaited := list(filter(subject.after, pools)):
                harm = f"It waits only for {join_labels(unawaited)}, created before any node is ready. {_HARM}"
                yield Race(
                    subject,
                    [],
                    harm,
                    fix=f"Leave waitForPoolReady on for {join_labels(unawaited, 'or')}.",
                    related=unawaited,
                )
            else:
                yield Race(subject, awaited or pools, _HARM, any_of=True, on_provider=True)


RULE = Rule(
    "api-before-pool",
    "mandatory",
    find,
    summary="A Kubernetes object on a Scaleway Kapsule cluster does not depend on the cluster's first node pool.",
    why="""
        Scaleway returns a kubeconfig seconds after it creates a cluster, but the API server's DNS name resolves only
        when the cluster has a node pool. Pulumi's Kubernetes provider tests its connection only once, so the dependency
        belongs on the provider.

        A pool with `waitForPoolReady` off is reported as created before any node is ready. Such a pool counts only if
        the object also depends on a firstup gate, a command or a dynamic resource that follows the pool.
    """,
    silent=(
        "The cluster is a Scaleway Kosmos cluster.",
        "The stack only reads the cluster, or another stack creates all the pools that have nodes.",
    ),
    example=Example(
        setup=(
            KAPSULE_CLUSTER,
            KAPSULE_POOL,
        ),
        wrong="""
            # Wrong: the provider connects before the API server's DNS name exists.
            provider = k8s.Provider("shop", kubeconfig=kubeconfig)
            k8s.core.v1.Namespace("orders", opts=pulumi.ResourceOptions(provider=provider))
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
