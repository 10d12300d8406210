"""The External Secrets Operator: a store turns Ready while its controller runs and may read what the store is for."""

from collections.abc import Iterator
from functools import partial

from firstup_sandbox.aws.eks import pod_rights
from firstup_sandbox.aws.eks.model import Cluster
from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.kubelets import Action
from firstup_sandbox.kube.status import is_ready, running_pods

_API = "external-secrets.io/v1"
_SERVICES = {"SecretsManager": "secretsmanager", "ParameterStore": "ssm"}
_RETRY_SECONDS = 30


class SecretStores:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._due: dict[str, float] = {}

    def reconcile(self) -> Iterator[Action]:
        mirror, now = self._cluster.kubelets.mirror, self._cluster.world.clock.now()
        for pod in running_pods(mirror.all("Pod"), "external-secrets")[:1]:
            for kind in ("SecretStore", "ClusterSecretStore"):
                mirror.follow(kind, f"/apis/{_API}/{kind.lower()}s")
                for store in mirror.all(kind):
                    if not is_ready(store) and now >= self._due.get(store["metadata"]["uid"], 0):
                        self._due[store["metadata"]["uid"]] = now + _RETRY_SECONDS
                        yield partial(self._validate, pod, {**store, "apiVersion": _API, "kind": kind})

    def _validate(self, pod: Object, store: Object) -> None:
        settings, admin = store["spec"].get("provider", {}).get("aws", {}), self._cluster.control_plane.admin
        service = None if {"auth", "role"} & settings.keys() else _SERVICES.get(settings.get("service"))
        problem = service and pod_rights.problem(self._cluster, pod, service)
        ready = {
            "type": "Ready",
            "status": str(not problem),
            "reason": "Valid",
            "message": problem or "store validated",
        }
        admin.patch(f"{admin.path_of(store)}/status", {"status": {"conditions": [ready]}})
