"""The gate on an admission webhook. It sends a sample object as a server-side dry run, which stores nothing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import pulumi
from pydantic import AfterValidator

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.gates.access import Reachable, access_of
from firstup.gates.connection import DEAD_WEBHOOK_HINT, KubernetesCheck
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.kube.client import Json, KubeClient
from firstup.kube.faults import ApiFault, fault_status
from firstup.kube.objects import ADMISSION_API, Object, with_integers
from firstup.spec import Input, Invalid, parse

_ANSWERS_IN_A_ROW = 3  # one replica of several may be up
_OWNER = "Check that the gate depends on whatever installs the webhook."


def _sample(given: dict[str, Any]) -> dict[str, Any]:
    for key in ("apiVersion", "kind"):
        if not given.get(key):
            raise Invalid("is required. Write the sample as you would for kubectl.", key)
    return {**given, "metadata": {"name": "firstup-probe", **(given.get("metadata") or {})}}


Sample = Annotated[dict[str, Any], AfterValidator(_sample)]


class WebhookGateArgs(GateArgs):
    sample: Input[Sample]


class WebhookGate(Gate):
    """Waits until an admission webhook intercepts objects like `sample`, and answers a server-side dry run of it.

    Args:
        name: The resource's name.
        sample: An object that the webhook intercepts, written as for kubectl. The object is never stored.
        cluster: A firstup cluster or control plane, or a `ClusterAccess`.
        kubeconfig: A kubeconfig or its path, in place of `cluster`.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what installs the webhook in `depends_on`.

    Example:
        ```python
        issuer = {"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "spec": {"selfSigned": {}}}
        firstup.WebhookGate("cert-manager", cluster=cluster, sample=issuer)
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        sample: pulumi.Input[Mapping[str, Any]],
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        condition = parse(WebhookGateArgs, {"sample": sample}, where=name).as_condition()
        access = access_of(cluster, kubeconfig, name).data
        super().__init__(
            name, kind=WebhookCheck, condition=condition, access=access, timeout=timeout, triggers=triggers, opts=opts
        )


class WebhookCheck(KubernetesCheck):
    hint = DEAD_WEBHOOK_HINT

    sample: Json

    def observe(self, client: KubeClient) -> Status:
        sample = with_integers(self.sample)
        kind, group = sample["kind"], sample["apiVersion"].rpartition("/")[0]
        collection = client.collection(sample["apiVersion"], kind, sample["metadata"].get("namespace", "default"))
        if collection is None:
            return unregistered_status(kind, is_served=False)
        hooks = (
            found
            for effect in ("mutating", "validating")
            for found in client.items(f"{ADMISSION_API}/{effect}webhookconfigurations")
        )
        if not intercepts(hooks, group, collection.rpartition("/")[2]):
            return unregistered_status(kind, is_served=True)
        for _ in range(_ANSWERS_IN_A_ROW):
            status = dry_run_status(kind, _dry_run(client, collection, sample))
            if not isinstance(status, Ready):
                break
        return status


def _dry_run(client: KubeClient, collection: str, sample: Json) -> ApiFault | None:
    try:
        client.send("POST", collection, sample, dryRun="All")
    except ApiFault as fault:
        return fault
    return None


def intercepts(configurations: Iterable[Object], group: str, resource: str) -> bool:
    """Without a webhook on its path, a dry run passes and proves nothing."""
    rules = (
        rule for found in configurations for hook in found.get("webhooks") or [] for rule in hook.get("rules") or []
    )
    return any(
        {"CREATE", "*"} & set(rule["operations"])
        and {group, "*"} & set(rule["apiGroups"])
        and {resource, f"{resource}/*", "*", "*/*"} & set(rule["resources"])
        for rule in rules
    )


def unregistered_status(kind: str, is_served: bool) -> Status:
    return Waiting(f"no webhook intercepts {kind}" if is_served else f"the API does not serve {kind}", advice=_OWNER)


def dry_run_status(kind: str, fault: ApiFault | None) -> Status:
    # A denial is an answer, and a name clash is found only after admission.
    if fault is None or fault.kind == "conflict" or "denied the request" in fault.detail:
        return Ready(f"the webhook answers for {kind}")
    if "failed calling webhook" in fault.detail or "conversion webhook" in fault.detail:
        return Waiting(
            f"the webhook for {kind} does not answer",
            sentence(fault.detail),
            "Check its pods, its CA bundle, and that the control plane may reach its port.",
        )
    if fault.kind == "missing":
        return Waiting(f"the API does not take a {kind} yet", sentence(fault.detail), _OWNER)
    if fault.kind == "refused":
        return Failed(f"the sample {kind} is not valid", sentence(fault.detail), "Correct the sample.")
    return fault_status(fault)
