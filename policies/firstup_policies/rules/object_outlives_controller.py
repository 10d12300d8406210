from firstup_policies.graph import Resource
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import catalog, load_balancers, objects, software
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
    summary="An object with a finalizer does not wait for its controller, so destroy can remove the controller first.",
    why="""
        Pulumi deletes in the reverse order of creation. With no edge, the AWS Load Balancer Controller, Karpenter or
        KEDA can be uninstalled while its Ingress, Service, node pool or scaled object still exists. Nothing then
        removes the finalizer or the cloud resources behind it. A release counts if its values ask for such a balancer.
    """,
    silent=("if the controller is installed elsewhere", "for Ingresses and Services of another controller's class"),
    example="""
          provider = provider_for(eks("shop"))
          crds = release("karpenter-crd", after(provider=provider))
          karpenter = release("karpenter", after(crds, provider=provider))
        - custom("spot", "karpenter.sh/v1", "NodePool", after(crds, provider=provider))
        + custom("spot", "karpenter.sh/v1", "NodePool", after(karpenter, provider=provider))
    """,
)
