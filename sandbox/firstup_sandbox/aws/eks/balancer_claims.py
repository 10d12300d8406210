"""Which controller answers a Service or an Ingress with a load balancer, and what it makes."""

from dataclasses import dataclass
from typing import Literal

from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.pod_servers import CONTROLLER_CLASS

Controller = Literal["cloud", "chart", "auto"]
"""The control plane's cloud controller, aws-load-balancer-controller's pods, or Auto Mode."""

FINALIZERS: dict[tuple[Controller, str], str] = {
    ("cloud", "Service"): "service.kubernetes.io/load-balancer-cleanup",
    ("chart", "Service"): "service.k8s.aws/resources",
    ("chart", "Ingress"): "ingress.k8s.aws/resources",
    ("auto", "Service"): "service.eks.amazonaws.com/resources",
    ("auto", "Ingress"): "ingress.eks.amazonaws.com/resources",
}
_BY_CLASS: dict[str, Controller] = {
    CONTROLLER_CLASS: "chart",
    "ingress.k8s.aws/alb": "chart",
    "eks.amazonaws.com/nlb": "auto",
    "eks.amazonaws.com/alb": "auto",
}
_SERVICE = "service.beta.kubernetes.io/aws-load-balancer"


@dataclass(frozen=True)
class Claim:
    controller: Controller
    type: Literal["classic", "network", "application"]
    is_internal: bool


def service_claim(service: Object, *, is_auto: bool) -> Claim | None:
    spec, notes = service["spec"], service["metadata"].get("annotations", {})
    if spec.get("type") != "LoadBalancer":
        return None
    is_internal, asked = notes.get(f"{_SERVICE}-scheme") != "internet-facing", notes.get(f"{_SERVICE}-type")
    if named := spec.get("loadBalancerClass"):
        return Claim(_BY_CLASS[named], "network", is_internal) if named in _BY_CLASS else None
    if asked in ("external", "nlb-ip"):
        return Claim("chart", "network", is_internal)
    if is_auto:
        return Claim("auto", "network", is_internal)
    return Claim("cloud", "network" if asked == "nlb" else "classic", notes.get(f"{_SERVICE}-internal") == "true")


def ingress_claim(ingress: Object, classes: list[Object]) -> Claim | None:
    notes = ingress["metadata"].get("annotations", {})
    controllers = {each["metadata"]["name"]: each["spec"]["controller"] for each in classes}
    controller = _BY_CLASS.get(controllers.get(ingress["spec"].get("ingressClassName"), ""))
    if notes.get("kubernetes.io/ingress.class") == "alb":
        controller = "chart"
    is_internal = notes.get("alb.ingress.kubernetes.io/scheme") != "internet-facing"
    return Claim(controller, "application", is_internal) if controller else None


def holder(kind: str, item: Object) -> Controller | None:
    """The controller whose finalizer the object carries."""
    carried = item["metadata"].get("finalizers", [])
    return next((owner for (owner, of), name in FINALIZERS.items() if of == kind and name in carried), None)


def tags(claim: Claim, cluster: str, kind: str, item: Object) -> dict[str, str]:
    stack = f"{item['metadata']['namespace']}/{item['metadata']['name']}"
    if claim.controller == "cloud":
        return {f"kubernetes.io/cluster/{cluster}": "owned", "kubernetes.io/service-name": stack}
    cluster_key, domain = (
        ("elbv2.k8s.aws/cluster", "k8s.aws")
        if claim.controller == "chart"
        else ("eks:eks-cluster-name", "eks.amazonaws.com")
    )
    prefix = f"{kind.lower()}.{domain}"
    return {cluster_key: cluster, f"{prefix}/stack": stack, f"{prefix}/resource": "LoadBalancer"}
