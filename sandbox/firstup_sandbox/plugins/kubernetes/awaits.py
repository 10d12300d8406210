"""When the real provider counts an object as ready. Kinds not named here are ready at once."""

import json
import re
import time
from collections.abc import Callable

import jmespath

from firstup_sandbox.core.clock import POLL_SECONDS
from firstup_sandbox.kube.client import KubeClient, Object
from firstup_sandbox.kube.status import condition, is_ready, pending_rollout
from firstup_sandbox.plugins.provider import Launch, ProviderError

_CATCH_UP_REAL_SECONDS = 5
_AWAITED_BY_HELM = {
    *("CustomResourceDefinition", "DaemonSet", "Deployment", "Job"),
    *("PersistentVolumeClaim", "Pod", "Service", "StatefulSet"),
}


def wait(launch: Launch, is_met: Callable[[], bool], timeout: float) -> bool:
    if launch.wait_for(is_met, timeout):
        return True
    # The clock stands still here, so only a real controller that was behind can still make it true.
    end = time.monotonic() + _CATCH_UP_REAL_SECONDS
    while not (met := is_met()) and time.monotonic() < end:
        time.sleep(POLL_SECONDS)
    return met


def annotation(manifest: Object, name: str) -> str:
    return str(manifest["metadata"].get("annotations", {}).get(f"pulumi.com/{name}", ""))


def default_timeout(manifest: Object) -> float:
    return float(
        annotation(manifest, "timeoutSeconds") or (300 if manifest["kind"] == "PersistentVolumeClaim" else 600)
    )


def pending(client: KubeClient, live: Object) -> str | None:
    """What the object still lacks, or None."""
    kind, status = live["kind"], live.get("status", {})
    if annotation(live, "skipAwait") == "true":
        return None
    if wanted := annotation(live, "waitFor"):
        expressions = json.loads(wanted) if wanted.startswith("[") else [wanted]
        return next((f"waiting for {each}" for each in expressions if not _holds(each, live)), None)
    match live["apiVersion"], kind:
        case "apps/v1", "Deployment" | "StatefulSet" | "DaemonSet":
            return pending_rollout(kind, live)
        case "batch/v1", "Job":
            return None if condition(live, "Complete") == "True" else "the Job has not completed"
        case "v1", "Pod":
            return None if is_ready(live) or status.get("phase") == "Succeeded" else "the Pod is not ready"
        case "v1", "Service":
            return _pending_service(client, live)
        case "v1", "PersistentVolumeClaim":
            return None if status.get("phase") == "Bound" or _binds_late(client, live) else "the claim is not bound"
        case "networking.k8s.io/v1", "Ingress":
            return _pending_address(live)
    return None


def pending_for_helm(client: KubeClient, reference: Object) -> str | None:
    """Helm knows no Pulumi annotation, and waits for neither a Service's pods nor an Ingress."""
    if reference["kind"] not in _AWAITED_BY_HELM:
        return None
    if (live := client.find(reference)) is None:
        return None  # Helm has yet to make it.
    if live["kind"] == "CustomResourceDefinition":
        return None if condition(live, "Established") == "True" else "it is not established"
    if live["kind"] == "Service":
        return _pending_address(live) if live["spec"]["type"] == "LoadBalancer" else None
    return pending(client, {**live, "metadata": {**live["metadata"], "annotations": {}}})


def has_failed(job: Object) -> bool:
    return condition(job, "Failed") == "True"


def _pending_service(client: KubeClient, service: Object) -> str | None:
    spec, metadata = service["spec"], service["metadata"]
    if spec.get("selector") and spec.get("clusterIP") != "None" and spec["type"] != "ExternalName":
        endpoints = client.get(f"/api/v1/namespaces/{metadata['namespace']}/endpoints/{metadata['name']}") or {}
        if not any(subset.get("addresses") for subset in endpoints.get("subsets", [])):
            return "the Service does not target any ready Pod"
    return _pending_address(service) if spec["type"] == "LoadBalancer" else None


def _pending_address(live: Object) -> str | None:
    if live.get("status", {}).get("loadBalancer", {}).get("ingress"):
        return None
    return "no controller has given it a load balancer address"


def _binds_late(client: KubeClient, claim: Object) -> bool:
    name = claim["spec"].get("storageClassName")
    storage = client.get(f"/apis/storage.k8s.io/v1/storageclasses/{name}") if name else None
    return (storage or {}).get("volumeBindingMode") == "WaitForFirstConsumer"


def _holds(expression: str, live: Object) -> bool:
    if parts := re.fullmatch(r"condition=([^=]+)(?:=(.+))?", expression):
        return (condition(live, parts[1]) or "").lower() == (parts[2] or "true").lower()
    if parts := re.fullmatch(r"jsonpath=\{\.(.+)\}(?:=(.+))?", expression):
        # Fields, indexes and equality filters differ from JMESPath only in spelling.
        found = jmespath.search(re.sub(r"""\?\(@\.(\w+)\s*==\s*["'](.*?)["']\)""", r"?\1=='\2'", parts[1]), live)
        values = [each for each in (found if isinstance(found, list) else [found]) if each is not None]
        texts = [each if isinstance(each, str) else json.dumps(each) for each in values]
        return parts[2] in texts if parts[2] else bool(texts)
    raise ProviderError(f'pulumi.com/waitFor must start with "condition=" or "jsonpath=", not: {expression}')
