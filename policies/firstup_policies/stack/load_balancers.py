"""Which objects the AWS Load Balancer Controller acts on."""

from firstup_policies.graph import Resource
from firstup_policies.graph.values import walk
from firstup_policies.stack import objects, software, types
from firstup_policies.stack.clusters import Cluster

MUTATION_SWITCH = "enableServiceMutatorWebhook"
_TYPE_ANNOTATION = "service.beta.kubernetes.io/aws-load-balancer-type"
_CLASS_ANNOTATION = "kubernetes.io/ingress.class"
_OWN_TYPES = ("external", "nlb-ip")
_OWN_CLASS = "service.k8s.aws/nlb"


def mutates_services(controller: Resource) -> bool:
    """Whether its webhook sees every new Service, and claims those of type LoadBalancer."""
    return software.is_on(controller, MUTATION_SWITCH)


def claimed(cluster: Cluster, controllers: list[Resource]) -> list[Resource]:
    """The Ingresses, Services and releases that ask this controller for a balancer."""
    declared = {c.text("metadata", "name"): c.text("spec", "controller") for c in cluster.of_type(types.INGRESS_CLASS)}
    classes = {
        software.setting(controller, "ingressClass")
        for controller in controllers
        if controller.text("values", "ingressClass")
    } or {"alb"}
    classes = {
        name for name in classes | declared.keys() if declared.get(name, "ingress.k8s.aws/alb") == "ingress.k8s.aws/alb"
    }
    ingresses = [
        ingress
        for ingress in cluster.of_type(types.INGRESS)
        if (ingress.text("spec", "ingressClassName") or ingress.text("metadata", "annotations", _CLASS_ANNOTATION))
        in classes
    ]
    services = [
        service
        for service in load_balancer_services(cluster)
        if service.get("spec", "loadBalancerClass") == _OWN_CLASS
        or objects.annotation(service, _TYPE_ANNOTATION) in _OWN_TYPES
    ]
    releases = [r for r in cluster.of_type(types.RELEASE) if r not in controllers and _asks(r, classes)]
    return ingresses + services + releases


def load_balancer_services(cluster: Cluster) -> list[Resource]:
    return [service for service in cluster.of_type(types.SERVICE) if service.get("spec", "type") == "LoadBalancer"]


def _asks(release: Resource, classes: set[str]) -> bool:
    wanted = {(_TYPE_ANNOTATION, kind) for kind in _OWN_TYPES} | {("loadBalancerClass", _OWN_CLASS)}
    wanted |= {(key, name) for key in ("ingressClassName", "className", _CLASS_ANNOTATION) for name in classes}
    values = list(walk(software.settings(release)))
    off = [part for _, part in values if type(part) is dict and part.get("enabled") is False]
    asked = [(key, value) for key, value in values if type(value) is str and (key, value) in wanted]
    unused = [(key, value) for key, value in walk(off) if type(value) is str and (key, value) in wanted]
    return len(asked) > len(unused)
