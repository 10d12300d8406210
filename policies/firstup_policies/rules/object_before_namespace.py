from firstup_policies.graph.values import is_true
from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import objects, types
from firstup_policies.stack.references import Groups
from firstup_policies.stack.stack import Stack

_BUILT_IN = frozenset({"", "default", "kube-system", "kube-public", "kube-node-lease"})
_CLUSTER_WIDE = ("Namespace", "CustomResourceDefinition", "PersistentVolume", "Class", "WebhookConfiguration")
_HARM = (
    "It names the namespace by a string, so the create may fail with 'namespace not found'. "
    "On destroy the namespace can go first, and take it along."
)


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        namespaces = Groups()
        names = {namespace: namespace.text("metadata", "name") for namespace in cluster.of_type(types.NAMESPACE)}
        for namespace, name in names.items():
            namespaces.add([name], namespace)
        made = set(names.values()) - _BUILT_IN
        for token, resources in cluster.by_type.items() if made else ():
            kind = token.rpartition(":")[2].removesuffix("Patch")
            if not token.startswith("kubernetes:") or kind.endswith(_CLUSTER_WIDE) or kind.startswith("Cluster"):
                continue
            for subject in resources:
                name = objects.namespace_of(subject)
                if type(name) is not str or name not in made or subject.after_any(needs := namespaces.find([name])):
                    continue
                if not is_true(subject.get("createNamespace")) and not objects.rendered_together(subject, needs[0]):
                    yield Race(subject, needs, _HARM, any_of=True)


RULE = Rule(
    "object-before-namespace",
    "mandatory",
    find,
    summary="A Kubernetes object or Helm release does not depend on the namespace that the stack creates for it.",
    why="""
        A namespace that is given as a plain string creates no dependency. For a plain object, the retries of Pulumi's
        Kubernetes provider usually hide the race, but Helm does not retry. To create the dependency, take the
        namespace's name from the output of the Namespace resource.
    """,
    silent=(
        "The namespace is built into Kubernetes, or the stack does not create it.",
        "The Helm release sets `createNamespace`.",
        "The object and the namespace come from the same chart or set of manifests.",
    ),
    example=Example(
        setup=(
            """
            orders = k8s.core.v1.Namespace("orders", metadata={"name": "orders"})
            """,
        ),
        wrong="""
            # Wrong: the release is installed at the same time as its namespace is created.
            k8s.helm.v3.Release(
                "podinfo",
                chart="oci://ghcr.io/stefanprodan/charts/podinfo",
                namespace="orders",
            )
        """,
        right="""
            k8s.helm.v3.Release(
                "podinfo",
                chart="oci://ghcr.io/stefanprodan/charts/podinfo",
                namespace=orders.metadata.name,
            )
        """,
    ),
)
