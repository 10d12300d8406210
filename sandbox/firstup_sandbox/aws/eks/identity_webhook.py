"""EKS's pod identity webhook. A pod gets its AWS identity when it is admitted, or never."""

from collections.abc import Iterator
from functools import partial

from firstup_sandbox.aws.eks import addon_catalog, pod_identity
from firstup_sandbox.aws.eks.model import Cluster
from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.kubelets import Action
from firstup_sandbox.kube.status import is_terminating

ASSOCIATION_VARIABLE, ROLE_VARIABLE = "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_ROLE_ARN"
_PORT = 23443
_ASSOCIATED = {
    ASSOCIATION_VARIABLE: "http://169.254.170.23/v1/credentials",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": (
        "/var/run/secrets/pods.eks.amazonaws.com/serviceaccount/eks-pod-identity-token"
    ),
}
_WEB_TOKEN = {"AWS_WEB_IDENTITY_TOKEN_FILE": "/var/run/secrets/eks.amazonaws.com/serviceaccount/token"}
_ROLLOUT_SECONDS = 120


def install(cluster: Cluster) -> None:
    cluster.control_plane.mutate_pods(
        "pod-identity-webhook", "iam-for-pods.amazonaws.com", _PORT, lambda _, request: _inject(cluster, request)
    )
    cluster.kubelets.mirror.follow("ServiceAccount", "/api/v1/serviceaccounts")
    cluster.kubelets.controllers.append(_Audit(cluster).reconcile)


def variables(pod: Object) -> dict[str, str]:
    return {each["name"]: each.get("value", "") for each in pod["spec"]["containers"][0].get("env", [])}


def account_of(pod: Object) -> str:
    return str(pod["spec"].get("serviceAccountName", "default"))


def _inject(cluster: Cluster, request: Object) -> list[Object]:
    pod, namespace, region = request["object"], request["namespace"], cluster.scope.region
    association = pod_identity.association_of(cluster, namespace, account_of(pod))
    account_path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account_of(pod)}"
    if association and pod_identity.is_in_effect(cluster, association):
        identity = _ASSOCIATED
    elif role := _annotated_role(cluster.control_plane.admin.get(account_path)):
        identity = {ROLE_VARIABLE: role, **_WEB_TOKEN}
    else:
        return []
    added = {"AWS_STS_REGIONAL_ENDPOINTS": "regional", "AWS_DEFAULT_REGION": region, "AWS_REGION": region, **identity}

    def extended(given: list[Object]) -> list[Object]:
        taken = {each["name"] for each in given}
        return given + [{"name": name, "value": value} for name, value in added.items() if name not in taken]

    return [
        {"op": "add", "path": f"/spec/{key}/{index}/env", "value": extended(container.get("env", []))}
        for key in ("initContainers", "containers")
        for index, container in enumerate(pod["spec"].get(key, []))
    ]


def _annotated_role(account: Object | None) -> str | None:
    role: str | None = (account or {}).get("metadata", {}).get("annotations", {}).get(addon_catalog.ROLE_ANNOTATION)
    return role


class _Audit:
    """Finds pods that came before the identity of their service account."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._lacking_since: dict[str, float] = {}
        self._noted: set[str] = set()

    def reconcile(self) -> Iterator[Action]:
        cluster, mirror, now = self._cluster, self._cluster.kubelets.mirror, self._cluster.world.clock.now()
        for pod in mirror.all("Pod"):
            if is_terminating(pod) or {ASSOCIATION_VARIABLE, ROLE_VARIABLE} & variables(pod).keys():
                continue
            namespace, account = pod["metadata"]["namespace"], account_of(pod)
            association = pod_identity.association_of(cluster, namespace, account)
            if association or _annotated_role(mirror.get("ServiceAccount", account, namespace)):
                # A chart or an add-on that brings the identity may be replacing its pods in the same change.
                patience = 0 if association and "ownerArn" not in association else _ROLLOUT_SECONDS
                since = self._lacking_since.setdefault(pod["metadata"]["uid"], now)
                if now - since >= patience and f"{namespace}/{account}" not in self._noted:
                    yield partial(self._note, f"{namespace}/{account}", pod["metadata"]["name"])

    def _note(self, account: str, pod: str) -> None:
        if account not in self._noted:
            self._noted.add(account)
            reason = f"pod {pod} was admitted before the AWS identity of its service account, and will never get it"
            subject = f"eks/pod-identity/{self._cluster.name}/{account}"
            self._cluster.world.journal.record(subject, "missed", hazard="pod-without-identity", reason=reason)
