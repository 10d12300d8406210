"""The gate on a Deployment, a DaemonSet or a StatefulSet."""

import functools
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import pulumi
from pydantic import BeforeValidator

from firstup._support.status import Status
from firstup.gates.access import Reachable, access_of
from firstup.gates.base import Condition
from firstup.gates.connection import DEAD_WEBHOOK_HINT, KubernetesCheck
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.kube.client import KubeClient
from firstup.kube.workloads import Wanted, WorkloadObserver
from firstup.spec import Input, parse
from firstup.spec.values import ObjectName

_WORKLOAD_KINDS = {kind.lower(): kind for kind in ("Deployment", "DaemonSet", "StatefulSet")}


WorkloadKind = Annotated[
    Literal["Deployment", "DaemonSet", "StatefulSet"],
    BeforeValidator(lambda kind: _WORKLOAD_KINDS.get(kind.lower(), kind) if isinstance(kind, str) else kind),
]


class WorkloadGateArgs(GateArgs):
    kind: WorkloadKind
    namespace: Input[ObjectName]
    workload: Input[ObjectName]
    allow_zero: bool

    def as_condition(self) -> Condition:
        return {"kind": self.kind, "namespace": self.namespace, "name": self.workload, "allowZero": self.allow_zero}


class WorkloadGate(Gate):
    """Waits until a Deployment, a DaemonSet or a StatefulSet has rolled out.

    Args:
        name: The resource's name.
        workload: The workload's name.
        kind: The workload's kind.
        namespace: The workload's namespace.
        allow_zero: Whether a workload that wants no pods counts as ready.
        cluster: A firstup cluster or control plane, or a `ClusterAccess`.
        kubeconfig: A kubeconfig or its path, in place of `cluster`.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        configured_at: The config key that describes the workload, like `addons.coredns`. The gate's error names it as
            the place for a fix.
        opts: Pulumi's resource options. Put what creates the workload in `depends_on`.

    Example:
        ```python
        firstup.WorkloadGate("database", cluster=cluster, kind="StatefulSet", namespace="shop", workload="postgres")
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        workload: pulumi.Input[str],
        kind: Literal["Deployment", "DaemonSet", "StatefulSet"] = "Deployment",
        namespace: pulumi.Input[str] = "default",
        allow_zero: bool = False,
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        configured_at: str | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        given = {"kind": kind, "namespace": namespace, "workload": workload, "allow_zero": allow_zero}
        args = parse(WorkloadGateArgs, given, where=name)
        super().__init__(
            name,
            kind=WorkloadCheck,
            condition=args.as_condition(),
            access=access_of(cluster, kubeconfig, name).data,
            timeout=timeout,
            triggers=triggers,
            configured_at=configured_at,
            opts=opts,
        )


class WorkloadCheck(KubernetesCheck):
    hint = DEAD_WEBHOOK_HINT

    kind: str
    namespace: str
    name: str
    allow_zero: bool

    def observe(self, client: KubeClient) -> Status:
        return self._observer(client)

    @functools.cached_property
    def _observer(self) -> WorkloadObserver:
        return WorkloadObserver(Wanted(self.kind, self.namespace, self.name, self.allow_zero, self.gate.configured_at))
