from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack.clusters import CLUSTER_INPUT
from firstup_policies.stack.stack import Stack, objects_not_after

_HARM = "It names the cluster by a string, so on a new stack it starts at once and fails: no such cluster exists yet."
_PASTED = "Its provider's kubeconfig is a literal string, so destroy can remove the cluster first and strand it."


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        if (made := cluster.resource) is None:
            continue
        for subject in cluster.of_type(*CLUSTER_INPUT):
            if not subject.after(made):
                name = CLUSTER_INPUT[subject.type]
                output = "id" if name.endswith("Id") else "name"
                yield Race(subject, [made], _HARM, fix=f"Set {name} from the `{output}` output of {made.label}.")
        for subject in objects_not_after(cluster.objects, [made]):
            yield Race(subject, [made], _PASTED, on_provider=True)


RULE = Rule(
    "cluster-named-by-string",
    "mandatory",
    find,
    summary="A resource refers to a cluster of the same stack by a plain string, and does not depend on that cluster.",
    why="""
        A cluster name that is given as a plain string creates no dependency. Such a program works as long as the
        cluster already exists. On the first run of a new stack, Pulumi tries to create the node pool or add-on about
        ten minutes before the cluster is there, and the creation fails.
    """,
    silent=(
        "The stack does not create the cluster.",
        "The resource and the cluster may be in different regions or accounts.",
    ),
    example=Example(
        setup=(eks_cluster('name="shop-prod"'),),
        wrong="""
            # Wrong: Pulumi cannot tell that this string means the cluster above.
            aws.eks.Addon("kube-proxy", cluster_name="shop-prod", addon_name="kube-proxy")
        """,
        right="""
            aws.eks.Addon("kube-proxy", cluster_name=cluster.name, addon_name="kube-proxy")
        """,
    ),
)
