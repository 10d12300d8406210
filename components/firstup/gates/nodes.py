"""The gate on a number of Ready nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

import pulumi

from firstup._support.status import Status
from firstup.gates.access import Reachable, access_of
from firstup.gates.connection import KubernetesCheck
from firstup.gates.resource import Gate, GateArgs, Timeout
from firstup.kube.client import KubeClient
from firstup.kube.nodes import nodes_status, selector_of, uncordon
from firstup.spec import Input, parse
from firstup.spec.scheduling import Labels
from firstup.spec.values import Count


class NodesGateArgs(GateArgs):
    count: Input[Count]
    labels: Labels = {}  # noqa: RUF012


class NodesGate(Gate):
    """Waits until a number of nodes are Ready and not cordoned.

    Args:
        name: The resource's name.
        count: How many nodes must be Ready.
        labels: The labels that a node must have to be counted. By default every node is counted.
        cluster: A firstup cluster or control plane, or a `ClusterAccess`.
        kubeconfig: A kubeconfig or its path, in place of `cluster`.
        timeout: How long to wait, like `5m`. The default is 10 minutes.
        triggers: Values whose change makes the gate run again.
        opts: Pulumi's resource options. Put what creates the nodes in `depends_on`.

    Example:
        ```python
        firstup.NodesGate("gpus", cluster=cluster, count=2, labels={"example.com/gpu": "true"})
        ```
    """

    def __init__(
        self,
        name: str,
        *,
        cluster: Reachable | None = None,
        kubeconfig: pulumi.Input[str] | None = None,
        count: pulumi.Input[int] = 1,
        labels: pulumi.Input[Mapping[str, pulumi.Input[str]]] | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__(
            name,
            kind=NodesCheck,
            condition=parse(NodesGateArgs, {"count": count, "labels": labels}, where=name).as_condition(),
            access=access_of(cluster, kubeconfig, name).data,
            timeout=timeout,
            triggers=triggers,
            opts=opts,
        )


class NodesCheck(KubernetesCheck):
    count: int
    labels: dict[str, str] = field(default_factory=dict)

    def observe(self, client: KubeClient) -> Status:
        selector = selector_of(self.labels)
        nodes = list(client.items("/api/v1/nodes", labelSelector=selector))
        # A pool's gate goes before its drain, so it runs again if a removal that failed is undone.
        for node in nodes:
            uncordon(client, node, selector)
        return nodes_status(nodes, self.count, selector)
