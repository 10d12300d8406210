from firstup_policies.graph.values import is_false
from firstup_policies.rules.rule import Race, Rule, Verdicts, join_labels
from firstup_policies.stack import types
from firstup_policies.stack.access import first_pools
from firstup_policies.stack.stack import Stack, gates, objects_not_after

_HARM = (
    "A Kapsule cluster's API name does not resolve until it has a pool. "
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
    summary="A Kubernetes object on a Kapsule cluster does not wait for the cluster's first pool.",
    why="""
        Scaleway hands out a kubeconfig seconds after the cluster is created, but the host name in it appears only with
        the first pool. The Kubernetes provider tests its connection once, so the edge belongs on the provider. A pool
        with `waitForPoolReady` off counts only with a gate, command or dynamic resource after it.
    """,
    silent=("on Kosmos clusters", "if the cluster is read, or its pools with nodes are in another stack"),
    example="""
          cluster = kapsule("shop")
          workers = kapsule_pool("workers", cluster)
        - provider = provider_for(cluster)
        + provider = provider_for(cluster, after(workers))
          k8s.core.v1.Namespace("orders", opts=after(provider=provider))
    """,
)
