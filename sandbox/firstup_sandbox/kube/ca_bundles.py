"""Fills an empty `caBundle`, as cert-manager's injector, a chart's Job or the webhook's own pod would."""

import base64
from collections.abc import Iterator
from functools import partial

from firstup_sandbox.kube.client import KubeClient, Object
from firstup_sandbox.kube.mirror import Mirror
from firstup_sandbox.kube.status import running_pods

_PATHS = {
    "MutatingWebhookConfiguration": "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
    "ValidatingWebhookConfiguration": "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    "APIService": "/apis/apiregistration.k8s.io/v1/apiservices",
}


def reconcile_ca_bundles(client: KubeClient, mirror: Mirror) -> Iterator[partial[None]]:
    for kind, path in _PATHS.items():
        mirror.follow(kind, path)
        for item in mirror.all(kind):
            if not any(map(_lacks_bundle, _client_configs(item))):
                continue
            needs_injector = "cert-manager.io/inject-" in "".join(item["metadata"].get("annotations", {}))
            if not needs_injector or running_pods(mirror.all("Pod"), "cainjector"):
                yield partial(_inject, client, f"{path}/{item['metadata']['name']}")


def _client_configs(item: Object) -> list[Object]:
    return [item["spec"]] if "spec" in item else [webhook["clientConfig"] for webhook in item.get("webhooks", [])]


def _lacks_bundle(config: Object) -> bool:
    return bool(config.get("service")) and not (config.get("caBundle") or config.get("insecureSkipTLSVerify"))


def _inject(client: KubeClient, path: str) -> None:
    authority = client.request("GET", "/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt")["data"]["ca.crt"]
    item = client.request("GET", path)
    for config in filter(_lacks_bundle, _client_configs(item)):
        config["caBundle"] = base64.b64encode(authority.encode()).decode()
    client.request("PUT", f"{path}?fieldManager=ca-injector", item)
