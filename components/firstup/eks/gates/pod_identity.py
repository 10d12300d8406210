"""Dry-runs a pod, to see what admission adds to it.

Admission refuses a pod whose service account is missing, and the add-on that brings the account comes later. So the
gate makes the namespace, and lends an account that it takes back.
"""

from firstup._support.status import Ready, Status, Waiting
from firstup.gates.connection import KubernetesCheck
from firstup.kube.client import Json, KubeClient
from firstup.kube.objects import Object

_LENT = "firstup.io/lent"
_INJECTED = "AWS_CONTAINER_CREDENTIALS_FULL_URI"


class PodIdentityCheck(KubernetesCheck):
    namespace: str
    service_account: str

    def observe(self, client: KubeClient) -> Status:
        base, account = f"/api/v1/namespaces/{self.namespace}", self.service_account
        account_path = f"{base}/serviceaccounts/{account}"
        if client.find(account_path) is None:
            client.create_if_absent("/api/v1/namespaces", {"metadata": {"name": self.namespace}})
            client.create_if_absent(
                f"{base}/serviceaccounts", {"metadata": {"name": account, "labels": {_LENT: "true"}}}
            )
        admitted = client.send("POST", f"{base}/pods", _pod(account), dryRun="All")
        status = pod_identity_status(f"{self.namespace}/{account}", admitted)
        if isinstance(status, Ready) and _LENT in client.get(account_path)["metadata"].get("labels", {}):
            client.delete(account_path)
        return status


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


def pod_identity_status(account: str, admitted_pod: Object) -> Status:
    if any(variable["name"] == _INJECTED for variable in admitted_pod["spec"]["containers"][0].get("env") or []):
        return Ready(f"pods of {account} get their AWS role")
    return Waiting(
        f"a pod of {account} would get no AWS credentials",
        "A pod identity association takes some seconds to work, and a pod admitted earlier never gets its role.",
        "Check that the association names this namespace and service account.",
    )
