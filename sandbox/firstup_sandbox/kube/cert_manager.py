"""cert-manager's controller: while its pod runs, issuers turn Ready."""

from collections.abc import Iterator
from functools import partial

from firstup_sandbox.kube.client import KubeClient, Object
from firstup_sandbox.kube.mirror import Mirror
from firstup_sandbox.kube.status import is_ready, running_pods

_API = "cert-manager.io/v1"


def reconcile_issuers(client: KubeClient, mirror: Mirror) -> Iterator[partial[Object]]:
    if not running_pods(mirror.all("Pod"), "cert-manager"):
        return
    for kind in ("Issuer", "ClusterIssuer"):
        mirror.follow(kind, f"/apis/{_API}/{kind.lower()}s")
        for issuer in mirror.all(kind):
            if not is_ready(issuer):
                yield partial(_accept, client, {**issuer, "apiVersion": _API, "kind": kind})


def _accept(client: KubeClient, issuer: Object) -> Object:
    ready = {"type": "Ready", "status": "True", "reason": "IsReady"}
    return client.patch(f"{client.path_of(issuer)}/status", {"status": {"conditions": [ready]}})
