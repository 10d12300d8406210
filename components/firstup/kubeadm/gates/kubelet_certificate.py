"""The gate that gives a kubelet a serving certificate from the cluster's CA, so that its clients can verify it.

It takes the place of the self-signed file. With `serverTLSBootstrap` instead, a renewal that nobody approves would
end `kubectl logs` and `kubectl exec` within a year.
"""

import base64
import ipaddress
import json

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from firstup._support.status import Ready, Status, Waiting
from firstup.gates.base import Step
from firstup.kube.objects import Object
from firstup.kubeadm.steps import kubelet
from firstup.kubeadm.steps.remote import Hosts, OverSsh, Steps

_CERTIFICATE, _KEY = "/var/lib/kubelet/pki/kubelet.crt", "/var/lib/kubelet/pki/kubelet.key"


class KubeletCertificateStep(OverSsh, Step):
    once = True
    does = "signs the kubelet's serving certificate, and restarts the kubelet"

    def run(self) -> Status:
        return self.run_steps(_sign)


def _sign(hosts: Hosts) -> Steps:
    condition = hosts.gate.condition
    host = hosts.open(condition["node"])
    if not _is_replaceable(host.shell.run("cat", _CERTIFICATE).output, host.name):
        yield Ready(f"the kubelet on {host.name} gets its certificate by other means")
        return
    controller = hosts.controller()
    request = json.dumps(_request(host.run("cat", _KEY), host.name, host.address))
    name = controller.kubectl("create", "--filename=-", "--output=name", stdin=request).strip()
    controller.kubectl("certificate", "approve", name)
    while not (issued := controller.kubectl("get", name, "--output=jsonpath={.status.certificate}")):
        yield Waiting(f"the certificate of {host.name} is not signed yet", advice="Check the controller manager's log.")
    host.write(_CERTIFICATE, base64.b64decode(issued).decode())
    host.run("systemctl", "restart", "kubelet")
    yield from kubelet.await_answer(condition["settings"], host, controller)
    yield Ready(f"the kubelet on {host.name} has a certificate from the cluster's CA")


def _is_replaceable(pem: str, name: str) -> bool:
    """Whether the kubelet made it for itself, or this gate did."""
    try:
        subject = x509.load_pem_x509_certificate(pem.encode()).subject
    except ValueError:
        return False
    names = [str(one.value) for one in subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
    return any(one.startswith(f"{name}@") or one == f"system:node:{name}" for one in names)


def _request(key_pem: str, name: str, address: str) -> Object:
    key = serialization.load_pem_private_key(key_pem.encode(), None)
    assert isinstance(key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey)
    subject = {x509.NameOID.ORGANIZATION_NAME: "system:nodes", x509.NameOID.COMMON_NAME: f"system:node:{name}"}
    names = x509.SubjectAlternativeName([x509.DNSName(name), x509.IPAddress(ipaddress.ip_address(address))])
    asked = (
        x509.CertificateSigningRequestBuilder()
        .subject_name(x509.Name([x509.NameAttribute(*part) for part in subject.items()]))
        .add_extension(names, critical=False)
        .sign(key, hashes.SHA256())
    )
    return {
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": {"generateName": f"{name}-serving-"},
        "spec": {
            "signerName": kubelet.SIGNER,
            "usages": ["digital signature", "key encipherment", "server auth"],
            "request": base64.b64encode(asked.public_bytes(serialization.Encoding.PEM)).decode(),
        },
    }
