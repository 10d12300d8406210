"""Who owns an object's fields under server-side apply, as the real plugin arranges it."""

import functools
import secrets

from firstup_sandbox.kube.client import KubeClient, Object
from firstup_sandbox.plugins.kubernetes.awaits import annotation
from firstup_sandbox.plugins.provider import Call
from firstup_sandbox.plugins.values import merge

KEY = "__fieldManager"
"""The output in which a resource's manager is stored."""


def manager_of(call: Call) -> str:
    """Each create gets a new one, so a field that an earlier resource set on the same object stays."""
    stated = annotation(call.inputs, "patchFieldManager") if "metadata" in call.inputs else ""
    return stated or call.state.get(KEY) or f"pulumi-kubernetes-{secrets.token_hex(4)}"


def release(client: KubeClient, reference: Object, manager: str) -> None:
    """Applying no field gives up all that the manager owned."""
    client.apply(reference, manager)


def take_over_from_kubectl(client: KubeClient, reference: Object, manager: str) -> None:
    """The next apply then removes what kubectl has added, and meets no conflict with what it has changed."""
    if (live := client.find(reference)) is None:
        return
    entries = live["metadata"].get("managedFields", [])
    taken = [each for each in entries if each["manager"].startswith(("kubectl", manager)) and "subresource" not in each]
    if any(each["manager"] != manager for each in taken):
        fields = functools.reduce(merge, (each["fieldsV1"] for each in taken))
        own = {**taken[0], "manager": manager, "operation": "Apply", "fieldsV1": fields}
        kept = [each for each in entries if each not in taken]
        client.patch(client.path_of(reference), {"metadata": {"managedFields": [own, *kept]}})
