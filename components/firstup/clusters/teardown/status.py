"""What still holds cloud resources that would outlive a cluster, and block the deletion of its network."""

from collections.abc import Collection, Mapping, Sequence

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import count, some
from firstup.kube.karpenter import is_auto_modes
from firstup.kube.objects import HELM_RELEASE, Object, Ref, is_leaving

_MAX_NAMED = 30
_BALANCER_FINALIZERS = ("ingress.k8s.aws/", "ingress.eks.amazonaws.com/", "gateway.k8s.aws/", "load-balancer-cleanup")
_SERVICE_FINALIZERS = ("service.k8s.aws/", "service.eks.amazonaws.com/")
_ARGO = ("argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "app.kubernetes.io/instance")
_FLUX_HELM = "helm.toolkit.fluxcd.io/name"
_GATEWAY = ("gateway.networking.k8s.io/gateway-name", "gateway.envoyproxy.io/owning-gateway-name")

MAKERS = {
    ("argoproj.io", "Application"): _ARGO,
    ("argoproj.io", "ApplicationSet"): _ARGO,
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): ("kustomize.toolkit.fluxcd.io/name", _FLUX_HELM),
    ("helm.toolkit.fluxcd.io", "HelmRelease"): (_FLUX_HELM,),
    ("gateway.networking.k8s.io", "Gateway"): _GATEWAY,
}
"""Kinds whose controller deletes objects along with them, and marks those by a label or annotation, not as owned."""

STILL_BLOCKED = Waiting("the API still refuses new load balancers", advice="Check the control plane.")


def holds_cloud_resources(kind: str, item: Object) -> bool:
    spec, status = item.get("spec") or {}, item.get("status") or {}
    if kind == "NodePool":
        # Auto Mode uses the same kinds, and removes its own nodes with the cluster.
        return not is_auto_modes((spec.get("template") or {}).get("spec") or {})
    if kind == "NodeClaim":
        return not is_auto_modes(spec)
    marks = _BALANCER_FINALIZERS + _SERVICE_FINALIZERS
    if any(mark in finalizer for finalizer in item["metadata"].get("finalizers") or [] for mark in marks):
        return True
    # An Ingress behind an in-cluster proxy shows an address too, but that is the proxy's Service's.
    has_own_balancer = spec.get("type") == "LoadBalancer" or spec.get("ingressClassName") == "alb"
    return has_own_balancer and bool((status.get("loadBalancer") or {}).get("ingress"))


def holders_status(holders: Mapping[Ref, Object], *, may_still_go: bool) -> Status:
    """`may_still_go` is true for a short while, since a deleted owner's objects follow it late."""
    if not holders:
        return Ready("no object holds a load balancer")
    staying = [ref.title for ref, item in holders.items() if not is_leaving(item) and ref.kind != "NodeClaim"]
    if not staying:
        return lingering_status(holders)
    return (Waiting if may_still_go else Failed)(*_held_from_outside(staying, "No node has been removed."))


def hold_status(gate: str, *, is_waiting: bool) -> Status:
    if not is_waiting:
        return Ready(f"{gate} is not waiting for any load balancer")
    return Failed(
        f"{gate} has not passed, so the pools and controllers stay",
        "Without them, the load balancers that are left could no longer be removed from inside the cluster.",
        "Fix what that gate reported or, to keep the cluster, run `pulumi up` first.",
    )


def goes_with(item: Object | None, leaving: Collection[Ref]) -> bool:
    """Whether `item` is gone, or may go once `leaving` is deleted. What is in doubt is left to the teardown gate."""
    if item is None or is_leaving(item):
        return True
    ref, metadata = Ref.of(item), item["metadata"]
    marks = {**(metadata.get("labels") or {}), **(metadata.get("annotations") or {})}
    release = Ref(*HELM_RELEASE, *(marks.get(f"meta.helm.sh/release-{part}", "") for part in ("namespace", "name")))
    return (
        ref in leaving
        or Ref("", "Namespace", "", ref.namespace) in leaving
        or (release in leaving and marks.get("helm.sh/resource-policy") != "keep")
        or any(mark in marks for other in leaving for mark in MAKERS.get((other.group, other.kind), ()))
    )


def outside_status(outside: Sequence[Ref]) -> Status:
    """The verdict before a destroy has begun."""
    if not outside:
        return Ready("no object from outside this stack holds a load balancer")
    return Failed(*_held_from_outside([ref.title for ref in outside], "Nothing has been deleted."))


def _held_from_outside(titles: Sequence[str], so_far: str) -> tuple[str, str, str]:
    return (
        f"{count(len(titles), 'object')} from outside this stack would leave cloud resources behind: "
        + some(titles, _MAX_NAMED),
        f"Their load balancers or nodes would outlive the cluster and block the deletion of its network. {so_far}",
        "Delete them or, for a throw-away cluster, set teardown.delete_outside_objects and run `pulumi up`.",
    )


def lingering_status(left: Mapping[Ref, Object]) -> Status:
    finalizers = sorted({name for item in left.values() for name in item["metadata"].get("finalizers") or []})
    return Waiting(
        f"still being deleted: {some([ref.title for ref in left])}",
        f"They wait for the finalizers {some(finalizers)}." if finalizers else "",
        "Check that their controller runs and has its cloud permissions.",
    )


def balancers_status(names: Sequence[str]) -> Status:
    if not names:
        return Ready("the cluster's load balancers are gone")
    return Waiting(
        f"the cloud still has {count(len(names), 'load balancer')} that the cluster made: {some(names, _MAX_NAMED)}",
        "Their Services or Ingresses still exist, or went without their controller.",
        "Delete those objects, or the balancers themselves.",
    )


def surviving_volumes(volumes: Sequence[Object]) -> str | None:
    names = [
        f"{source['volumeHandle']} ({claim.get('namespace', '-')}/{claim.get('name', '-')})"
        for volume in volumes
        if (source := volume["spec"].get("csi")) and not _is_being_reclaimed(volume)
        for claim in [volume["spec"].get("claimRef") or {}]
    ]
    return f"These volumes outlive the cluster, and are still billed: {', '.join(names)}." if names else None


def _is_being_reclaimed(volume: Object) -> bool:
    is_released = (volume.get("status") or {}).get("phase") == "Released"
    return is_released and volume["spec"].get("persistentVolumeReclaimPolicy") == "Delete"
