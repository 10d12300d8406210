"""Dry-runs a pod, to see what admission adds to it.

Admission refuses a pod whose service account is missing, and the add-on that brings the account comes later. So the
gate makes the namespace, and lends an account that it takes back.
"""

from firstup._support.status import Ready, Status, Waiting
from firstup.gates.connection import KubernetesCheck
from firstup.kube.client import Json, KubeClient
from firstup.kube.objects import Object

IRSA_ANNOTATION = "eks.amazonaws.com/role-arn"
_LENT = "firstup.io/lent"
_INJECTED = "AWS_CONTAINER_CREDENTIALS_FULL_URI"


class PodIdentityCheck(KubernetesCheck):
    namespace: str
    service_account: str

    @property
    def account_path(self) -> str:
        return f"/api/v1/namespaces/{self.namespace}/serviceaccounts/{self.service_account}"

    def observe(self, client: KubeClient) -> Status:
        self.ensure_account(client, is_lent=True)
        status = pod_identity_status(f"{self.namespace}/{self.service_account}", self.admit_pod(client))
        if isinstance(status, Ready):
            self.take_back(client)
        return status

    def ensure_account(self, client: KubeClient, *, is_lent: bool) -> None:
        if (found := client.find(self.account_path)) is None:
            client.create_if_absent("/api/v1/namespaces", {"metadata": {"name": self.namespace}})
            metadata = {"name": self.service_account, "labels": {_LENT: "true"} if is_lent else {}}
            client.create_if_absent(self.account_path.rpartition("/")[0], {"metadata": metadata})
        elif not is_lent and _LENT in found["metadata"].get("labels", {}):
            client.patch(self.account_path, {"metadata": {"labels": {_LENT: None}}})

    def admit_pod(self, client: KubeClient) -> Json:
        return client.send(
            "POST", f"/api/v1/namespaces/{self.namespace}/pods", _pod(self.service_account), dryRun="All"
        )

    def take_back(self, client: KubeClient) -> None:
        if _LENT in client.get(self.account_path)["metadata"].get("labels", {}):
            client.delete(self.account_path)


def _pod(account: str) -> Json:
    """Fit for the `restricted` Pod Security level. It is never stored, so its image is never pulled."""
    security = {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": True,
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    container = {"name": "probe", "image": "registry.k8s.io/pause:3.10", "securityContext": security}
    return {
        "metadata": {"generateName": "firstup-probe-"},
        "spec": {"serviceAccountName": account, "containers": [container]},
    }


def variables(pod: Object) -> dict[str, str | None]:
    return {one["name"]: one.get("value") for one in pod["spec"]["containers"][0].get("env") or []}


def pod_identity_status(account: str, admitted_pod: Object) -> Status:
    if _INJECTED in variables(admitted_pod):
        return Ready(f"pods of {account} get their AWS role")
    return Waiting(
        f"a pod of {account} would get no AWS credentials",
        "A pod identity association takes some seconds to work, and a pod admitted earlier never gets its role.",
        "Check that the association names this namespace and service account.",
    )
