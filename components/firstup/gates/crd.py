"""The gate on a CustomResourceDefinition."""

from collections.abc import Sequence
from typing import Annotated, Any

import pulumi

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.gates.access import Reachable, access_of
from firstup.gates.base import Condition
from firstup.gates.connection import KubernetesCheck
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.kube.client import KubeClient
from firstup.kube.conditions import INSTALLER_ADVICE
from firstup.kube.objects import Object, absence, condition, is_leaving, is_true
from firstup.spec import Input, parse
from firstup.spec.values import matching

CrdName = Annotated[str, matching(r"[a-z0-9-]+(\.[a-z0-9-]+){2,}", "a CRD's full name, like issuers.cert-manager.io")]


class CrdGateArgs(GateArgs):
    crd: Input[CrdName]

    def as_condition(self) -> Condition:
        return {"name": self.crd}


class CrdGate(Gate):
    """Waits until a CRD is established and clients can discover its kind.

    Args:
        name: The resource's name.
        crd: The CRD's full name, like `issuers.cert-manager.io`.
        cluster: A firstup cluster or control plane, or a `ClusterAccess`.
        kubeconfig: A kubeconfig or its path, in place of `cluster`.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what installs the CRD in `depends_on`.

    Example:
        ```python
        firstup.CrdGate("issuers", cluster=cluster, crd="issuers.cert-manager.io")
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        crd: pulumi.Input[str],
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        condition = parse(CrdGateArgs, {"crd": crd}, where=name).as_condition()
        access = access_of(cluster, kubeconfig, name).data
        super().__init__(
            name, kind=CrdCheck, condition=condition, access=access, timeout=timeout, triggers=triggers, opts=opts
        )


class CrdCheck(KubernetesCheck):
    name: str

    def observe(self, client: KubeClient) -> Status:
        crd = client.find(f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{self.name}")
        if crd is None:
            return crd_status(self.name, None, is_discoverable=False)
        # Clients find a kind through discovery, which trails the Established condition.
        spec = crd["spec"]
        versions = [f"{spec['group']}/{version['name']}" for version in spec["versions"] if version["served"]]
        return crd_status(self.name, crd, all(client.collection(one, spec["names"]["kind"]) for one in versions))


def crd_status(name: str, crd: Object | None, is_discoverable: bool) -> Status:
    if crd is None or is_leaving(crd):
        return Waiting(absence(f"CRD {name}", crd), advice=INSTALLER_ADVICE)
    accepted = condition(crd, "NamesAccepted")
    if accepted.get("status") == "False":
        advice = "Remove the other CRD, or change the names."
        return Failed(f"the names of CRD {name} are refused", sentence(accepted.get("message", "")), advice)
    if not (is_true(crd, "Established") and is_discoverable):
        return Waiting(f"CRD {name} is not served yet", advice=f"See `kubectl describe crd {name}`.")
    return Ready(f"CRD {name} is established")
