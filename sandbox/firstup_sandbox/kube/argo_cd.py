"""Argo CD's controller. It reads no repository: it calls every application synced, and honours their finalizers."""

from collections.abc import Callable, Iterator
from functools import partial

from firstup_sandbox.kube.client import KubeClient, Object
from firstup_sandbox.kube.mirror import Mirror
from firstup_sandbox.kube.status import is_terminating, running_pods

_API, _FINALIZER = "argoproj.io/v1alpha1", "resources-finalizer.argocd.argoproj.io"
_DEPLOYED = {
    "Application": f"/apis/{_API}/applications",
    "Deployment": "/apis/apps/v1/deployments",
    "Service": "/api/v1/services",
    "Ingress": "/apis/networking.k8s.io/v1/ingresses",
}


def reconcile_applications(client: KubeClient, mirror: Mirror) -> Iterator[Callable[[], object]]:
    if not running_pods(mirror.all("Pod"), "argocd-application-controller"):
        return
    for kind, path in _DEPLOYED.items():
        mirror.follow(kind, path)
    for application in mirror.all("Application"):
        path, finalizers = _path("Application", application), application["metadata"].get("finalizers", [])
        if not is_terminating(application):
            if "status" not in application:
                status = {"sync": {"status": "Synced"}, "health": {"status": "Healthy"}}
                yield partial(client.patch, path, {"status": status})
        elif _FINALIZER in finalizers:
            deployed = list(_deployed_by(application["metadata"]["name"], mirror))
            yield from (
                partial(client.delete, _path(kind, item)) for kind, item in deployed if not is_terminating(item)
            )
            if not deployed:
                kept = [name for name in finalizers if name != _FINALIZER]
                yield partial(client.patch, path, {"metadata": {"finalizers": kept}})


def _deployed_by(name: str, mirror: Mirror) -> Iterator[tuple[str, Object]]:
    for kind in _DEPLOYED:
        for item in mirror.all(kind):
            if item["metadata"].get("annotations", {}).get("argocd.argoproj.io/tracking-id", "").startswith(f"{name}:"):
                yield kind, item


def _path(kind: str, item: Object) -> str:
    base, _, plural = _DEPLOYED[kind].rpartition("/")
    return f"{base}/namespaces/{item['metadata']['namespace']}/{plural}/{item['metadata']['name']}"
