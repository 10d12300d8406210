"""Waits until a host's kubelet answers, and approves the serving certificate that it may have asked for."""

import base64
import json

from cryptography import x509

from firstup._support.merge import dig
from firstup._support.status import Waiting
from firstup.kube.objects import Object
from firstup.kubeadm.steps.remote import Data, Host, StepError, Steps

SIGNER = "kubernetes.io/kubelet-serving"


def asks_for_certificate(settings: Data) -> bool:
    """Such a kubelet serves nothing until someone approves, and no add-on that would can be installed before that."""
    return dig(settings, "patches.kubelet.serverTLSBootstrap") is True


def await_answer(settings: Data, host: Host, controller: Host) -> Steps:
    """A Node stays Ready for most of a minute after its kubelet has gone, so the kubelet itself is asked."""
    while True:
        try:
            if asks_for_certificate(settings):
                _approve(host, controller)
            controller.kubectl("get", f"--raw=/api/v1/nodes/{host.name}/proxy/healthz", "--request-timeout=10s")
            return
        except StepError as error:
            advice = "See `journalctl -u kubelet` there, and fix or undo any edit of `patches`."
            yield Waiting(f"the kubelet on {host.name} does not answer", error.status.cause, advice)


def is_own_request(request: Object, name: str, address: str) -> bool:
    """Whether it is pending, comes from this node, and asks for no name or address but the node's."""
    spec, user = request["spec"], f"system:node:{name}"
    if (spec["signerName"], spec.get("username")) != (SIGNER, user) or request.get("status", {}).get("conditions"):
        return False
    asked = x509.load_pem_x509_csr(base64.b64decode(spec["request"]))
    lists = [one.value for one in asked.extensions if isinstance(one.value, x509.SubjectAlternativeName)]
    subjects = {one.value for one in asked.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)}
    return subjects == {user} and {str(one.value) for names in lists for one in names} <= {name, address}


def _approve(host: Host, controller: Host) -> None:
    for request in json.loads(controller.kubectl("get", "csr", "--output=json"))["items"]:
        if is_own_request(request, host.name, host.address):
            controller.kubectl("certificate", "approve", request["metadata"]["name"])
