"""An admission policy that stops any controller, whichever it is, from recreating what a teardown deletes."""

from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault
from firstup.kube.objects import ADMISSION_API

_NAME = "firstup-teardown"
_BLOCKED = {
    "": ["services"],
    "networking.k8s.io": ["ingresses"],
    "gateway.networking.k8s.io": ["gateways"],
    "karpenter.sh": ["nodepools"],
}
REMOVE_COMMAND = f"kubectl delete validatingadmissionpolicybinding,validatingadmissionpolicy {_NAME}"
_MESSAGE = f"This cluster is being destroyed. To keep it, run `pulumi up`, or: {REMOVE_COMMAND}"


def block_new_load_balancers(client: KubeClient) -> bool:
    """Install the policy, and tell whether it is in force yet."""
    rules = [
        {"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE"], "resources": resources}
        for group, resources in _BLOCKED.items()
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
    fault = _try_balancer(client)
    if fault and "denied" not in fault.detail:
        raise fault
    return fault is not None


class Unblock:
    """Each call deletes the policy if it is there, and tells whether the API server has stopped enforcing it."""

    def __init__(self) -> None:
        self._was_there = False

    def __call__(self, client: KubeClient) -> bool:
        for plural in ("validatingadmissionpolicybindings", "validatingadmissionpolicies"):
            if client.find(path := f"{ADMISSION_API}/{plural}/{_NAME}"):
                self._was_there = True
                client.delete(path)
        fault = _try_balancer(client) if self._was_there else None
        return not (fault and f"'{_NAME}'" in fault.detail)


def _try_balancer(client: KubeClient) -> ApiFault | None:
    sample = {"metadata": {"generateName": f"{_NAME}-"}, "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}}
    try:
        client.send("POST", "/api/v1/namespaces/default/services", sample, dryRun="All")
    except ApiFault as fault:
        return fault
    return None
