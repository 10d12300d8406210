"""The gate on an entry of an object's `status.conditions`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack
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

if TYPE_CHECKING:
    from firstup.gates.dicts import ConditionArgsDict

ApiVersion = Annotated[str, matching(r"([a-z0-9.-]+/)?v[a-z0-9]+", "an API version, like cert-manager.io/v1")]


class ObjectArgs(GateArgs):
    api_version: ApiVersion
    """The object's API version, like `cert-manager.io/v1`."""
    kind: Word
    """The object's kind, like `ClusterIssuer`."""
    name: Input[Word]
    """The object's name."""
    namespace: Input[ObjectName] | None = None
    """The object's namespace. The default is the add-on's namespace, or `default` outside an add-on."""


class ConditionArgs(ObjectArgs):
    """A Kubernetes object, and the entry of its `status.conditions` to wait for.

    Example:
        ```python
        firstup.ConditionArgs(api_version="cert-manager.io/v1", kind="ClusterIssuer", name="internal")
        ```
    """

    type: Word = "Ready"
    """The type of the condition to wait for."""
    status: Annotated[Literal["True", "False", "Unknown"], BeforeValidator(lambda value: str(value).title())] = "True"
    """The status that the condition must have."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[ConditionArgsDict]) -> None: ...


class ConditionGate(Gate):
    """Waits until an object shows a condition in `status.conditions`, for the object's current generation.

    Args:
        name: The resource's name.
        condition: The object, and the type and status of the condition.
        cluster: A firstup cluster or control plane, or a `ClusterAccess`.
        kubeconfig: A kubeconfig or its path, in place of `cluster`.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what creates the object in `depends_on`.

    Example:
        ```python
        firstup.ConditionGate(
            "issuer",
            cluster=cluster,
            condition={"api_version": "cert-manager.io/v1", "kind": "ClusterIssuer", "name": "internal"},
        )
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        condition: "ConditionArgs | ConditionArgsDict",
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
