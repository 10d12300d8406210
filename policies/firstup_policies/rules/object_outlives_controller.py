from firstup_policies.graph import Resource
from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import catalog, load_balancers, objects, software, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.stack import Stack

# The controller that finalizes each API group, and what is left over without it.
_FINALIZED = {
    "elbv2.k8s.aws": (catalog.LOAD_BALANCER_CONTROLLER, "its targets stay registered"),
    "karpenter.sh": ("karpenter", "its machines keep running and block the VPC"),
    "karpenter.k8s.aws": ("karpenter", "its machines and instance profile stay behind"),
    "keda.sh": ("keda", "its namespace cannot be deleted"),
}
_BALANCER = "its load balancer stays behind and blocks the VPC"
_CLASS = (
    "It names its node class by a string. On destroy the class can go first, "
    "and then hangs on a finalizer for as long as the pool has nodes."
)


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        installed = software.installed(cluster)
        owned = [
            (subject, installed[_FINALIZED[group][0]], _FINALIZED[group][1])
            for token, resources in cluster.by_type.items()
            if (group := objects.api_group(token)) in _FINALIZED and _FINALIZED[group][0] in installed
            if not token.endswith(("Patch", ":IngressClassParams"))
            for subject in resources
        ]
        if controllers := installed.get(catalog.LOAD_BALANCER_CONTROLLER):
            owned += [(subject, controllers, _BALANCER) for subject in _with_balancer(cluster, controllers)]
        for subject, needs, leftover in owned:
            if not subject.after_any(needs) and not any(objects.rendered_together(subject, need) for need in needs):
                harm = f"On destroy the controller can go first. Then the delete hangs on a finalizer, and {leftover}."
                yield Race(subject, needs, harm, any_of=True)
        yield from _pools_beside_classes(cluster)


def _pools_beside_classes(cluster: Cluster) -> Verdicts:
    for pool in cluster.of_type(*types.KARPENTER_POOLS):
        name = pool.text("spec", "template", "spec", "nodeClassRef", "name")
        for node_class in cluster.of_type(*types.NODE_CLASSES) if name else ():
            is_its_own = node_class.text("metadata", "name") == name
            if is_its_own and not pool.after(node_class) and not objects.rendered_together(pool, node_class):
                yield Race(pool, [node_class], _CLASS)


def _with_balancer(cluster: Cluster, controllers: list[Resource]) -> list[Resource]:
    # A Service that names no controller is claimed by this one only if it is created once the webhook is there.
    by_default = [
        service
        for service in load_balancers.load_balancer_services(cluster)
        if not service.get("spec", "loadBalancerClass")
        and any(load_balancers.mutates_services(c) and not c.after(service) for c in controllers)
    ]
    return list(dict.fromkeys(load_balancers.claimed(cluster, controllers) + by_default))


RULE = Rule(
    "object-outlives-controller",
    "mandatory",
    find,
    summary=(
        "An object with a finalizer does not depend on its controller, so a destroy can remove the controller first."
    ),
    why="""
        Pulumi deletes a resource before the resources that it depends on, and deletes unrelated resources in any order.
        Without a dependency, Pulumi can uninstall the AWS Load Balancer Controller, Karpenter or KEDA while an Ingress,
        Service, NodePool or ScaledObject of that controller still exists. No controller is then left to remove the
        object's finalizer, or the cloud resources behind the object.

        A Helm release counts as such an object if its values ask for a load balancer from the AWS Load Balancer
        Controller. A NodePool must also depend on its node class, which cannot be deleted while the pool has nodes.
    """,
    silent=(
        "The stack does not install the controller.",
        "The Ingress or Service has the class of another controller.",
    ),
    example=Example(
        setup=(
            """
            crds = k8s.helm.v3.Release("crds", chart="oci://public.ecr.aws/karpenter/karpenter-crd")
            karpenter = k8s.helm.v3.Release(
                "karpenter",
                chart="oci://public.ecr.aws/karpenter/karpenter",
                namespace="kube-system",
                values={"settings": {"clusterName": "shop"}},
                opts=pulumi.ResourceOptions(depends_on=[crds]),
            )
            node_class = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
            """,
        ),
        wrong="""
            # Wrong: a destroy can uninstall Karpenter while the NodePool still has machines.
            k8s.apiextensions.CustomResource(
                "default",
                api_version="karpenter.sh/v1",
                kind="NodePool",
                spec={"template": {"spec": {"nodeClassRef": node_class, "requirements": []}}},
                opts=pulumi.ResourceOptions(depends_on=[crds]),
            )
        """,
        right="""
            k8s.apiextensions.CustomResource(
                "default",
                api_version="karpenter.sh/v1",
                kind="NodePool",
                spec={"template": {"spec": {"nodeClassRef": node_class, "requirements": []}}},
                opts=pulumi.ResourceOptions(depends_on=[karpenter]),
            )
        """,
    ),
)
