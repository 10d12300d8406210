"""An admission policy that stops any controller, whichever it is, from recreating what a teardown deletes."""

from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import ADMISSION_API

_NAME = "firstup-teardown"
_FENCED = {
    "": ["services"],
    "networking.k8s.io": ["ingresses"],
    "gateway.networking.k8s.io": ["gateways"],
    "karpenter.sh": ["nodepools"],
}
_MESSAGE = f"This cluster is being destroyed. To undo: kubectl delete validatingadmissionpolicybinding {_NAME}"


def raise_fence(client: KubeClient) -> bool:
    """Install the policy, and tell whether it is in force yet."""
    rules = [
        {"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE"], "resources": resources}
        for group, resources in _FENCED.items()
    ]
    allowed = "request.kind.kind == 'Service' && object.spec.type != 'LoadBalancer'"
    policy = {
        "matchConstraints": {"resourceRules": rules},
        "validations": [{"expression": allowed, "message": _MESSAGE}],
    }
    binding = {"policyName": _NAME, "validationActions": ["Deny"]}
    client.create_if_absent(
        f"{ADMISSION_API}/validatingadmissionpolicies", {"metadata": {"name": _NAME}, "spec": policy}
    )
    client.create_if_absent(
        f"{ADMISSION_API}/validatingadmissionpolicybindings", {"metadata": {"name": _NAME}, "spec": binding}
    )
    sample = {"metadata": {"generateName": f"{_NAME}-"}, "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}}
    try:
        client.send("POST", "/api/v1/namespaces/default/services", sample, dryRun="All")
    except ApiFault as fault:
        if "denied" not in fault.detail:
            raise
        return True
    return False
