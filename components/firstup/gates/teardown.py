"""The teardown gate and its record, with edges such that the gate acts only when its cluster goes."""

import asyncio
import secrets
from datetime import timedelta
from typing import Any, TypeVar

import pulumi
from pulumi.resource import DependencyResource

from firstup.edges import Resources
from firstup.gates.probes import Job
from firstup.gates.resource import Gate

T = TypeVar("T")


class TeardownGate(Gate):
    """Created after `wait_for` and deleted before it, yet no dependent of it for `--target-dependents`.

    Its only edges are those of `identifier` and `kubeconfig`, which lead to the control plane, and one to the
    component `cluster`. The engine deletes it before every child of that component that was registered earlier.
    """

    condition: pulumi.Output[dict[str, Any]]

    def __init__(
        self,
        cluster: pulumi.ComponentResource,
        *,
        identifier: pulumi.Output[str],
        kubeconfig: pulumi.Output[str],
        access: pulumi.Output[dict[str, Any]],
        asks_cluster: bool,
        deletes_outside_objects: bool,
        timeout: timedelta | None,
        wait_for: Resources,
    ) -> None:
        self._cluster, self._asks_cluster, self._timeout = cluster, asks_cluster, timeout
        late_access = _without_edges(pulumi.Output.all(access, *(resource.urn for resource in wait_for)))
        self._access = pulumi.Output.all(late_access, kubeconfig).apply(lambda both: both[0][0])
        # Given the component itself, the SDK would put an edge to each of its children in its place.
        component = _without_edges(cluster.urn.apply(lambda urn: [DependencyResource(urn)]))
        super().__init__(
            f"{cluster.pulumi_resource_name}-teardown",
            kind="teardown",
            condition={
                "cluster": identifier,
                "holds": ["load balancers"],
                "deleteOutsideObjects": deletes_outside_objects,
                "askCluster": asks_cluster,
            },
            access=self._access,
            timeout=timeout,
            opts=pulumi.ResourceOptions(parent=cluster, depends_on=component),
        )

    def record(self, control_plane: pulumi.Resource) -> Gate:
        """A gate that names this one in the cluster, and takes that back if it is deleted while `control_plane` stays.

        A delete cannot tell a destroy from a replacement or a rename. Only the engine can, through `deleted_with`.
        """
        return Gate(
            f"{self.pulumi_resource_name}-record",
            kind="teardown-record",
            condition={
                "cluster": self.condition["cluster"],
                "gate": self.condition.apply(lambda stored: stored.get("id", "")),
                "askCluster": self._asks_cluster,
            },
            access=self._access,
            timeout=self._timeout,
            opts=pulumi.ResourceOptions(parent=self._cluster, depends_on=[self], deleted_with=control_plane),
        )


def with_id(job: Job) -> dict[str, Any]:
    """The condition with an `id` that tells a gate from the one that it replaces. Those of 0.1.0 stay without."""
    stored = {"id": secrets.token_hex(8)} if job.previous is None else job.previous
    return {**job.condition, **{key: value for key, value in stored.items() if key == "id"}}


def _without_edges(value: pulumi.Output[T]) -> pulumi.Output[T]:
    """The same value, as late, but whatever takes it does not depend on the resources that it came from."""
    parts: list[Any] = [value.future(with_unknowns=True), value.is_known(), value.is_secret()]
    return pulumi.Output(set(), *map(asyncio.ensure_future, parts))
