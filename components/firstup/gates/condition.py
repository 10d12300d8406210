"""The gate on an entry of an object's `status.conditions`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal
from urllib.parse import quote

import pulumi
from pydantic import BeforeValidator

from firstup._support.status import Status
from firstup.gates.access import Reachable, access_of
from firstup.gates.connection import KubernetesCheck
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.kube.client import Json, KubeClient
from firstup.kube.conditions import condition_status
from firstup.spec import Input, parse
from firstup.spec.values import ObjectName, Word, matching

ApiVersion = Annotated[str, matching(r"([a-z0-9.-]+/)?v[a-z0-9]+", "an API version, like cert-manager.io/v1")]


class ObjectArgs(GateArgs):
    api_version: ApiVersion
    """The object's API version, like `cert-manager.io/v1`."""
    kind: Word
    """The object's kind, like `ClusterIssuer`."""
    name: Input[Word]
    """The object's name."""
    namespace: Input[ObjectName] | None = None
    """The object's namespace. By default it is the add-on's, or `default` outside an add-on."""


class ConditionArgs(ObjectArgs):
    """An object, and the entry of its `status.conditions` to wait for."""

    type: Word = "Ready"
    """The condition's type."""
    status: Annotated[Literal["True", "False", "Unknown"], BeforeValidator(lambda value: str(value).title())] = "True"
    """The status that the condition must have."""


class ConditionGate(Gate):
    """Waits until an object shows a condition, for its current generation."""

    def __init__(
        self,
        name: str,
        *,
        condition: ConditionArgs | Mapping[str, Any],
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        stored = parse(ConditionArgs, condition, where=f"{name}.condition").as_condition()
        access = access_of(cluster, kubeconfig, name).data
        super().__init__(
            name, kind=ConditionCheck, condition=stored, access=access, timeout=timeout, triggers=triggers, opts=opts
        )


class ObjectCheck(KubernetesCheck):
    """Reads one object of any kind."""

    api_version: str
    kind: str
    name: str
    namespace: str | None = None

    @property
    def title(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, [self.namespace, self.name]))}"

    def find(self, client: KubeClient) -> Json | None:
        collection = client.collection(self.api_version, self.kind, self.namespace or "default")
        return client.find(f"{collection}/{quote(self.name, safe='')}") if collection else None


class ConditionCheck(ObjectCheck):
    type: str
    status: str

    def observe(self, client: KubeClient) -> Status:
        return condition_status(self.title, self.find(client), self.type, self.status)
