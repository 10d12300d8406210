"""The teardown gate and the two gates around it, with edges such that it acts only when its cluster goes."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, TypeVar

import pulumi
from pulumi.resource import DependencyResource

from firstup._pulumi.edges import Resources, child_of
from firstup.clusters.teardown.gate import Teardown
from firstup.clusters.teardown.record import TeardownHold, TeardownRecord
from firstup.gates.resource import Gate

T = TypeVar("T")


def add_teardown_gates(
    cluster: pulumi.ComponentResource,
    *,
    control_plane: pulumi.Resource | None,
    identifier: pulumi.Output[str],
    kubeconfig: pulumi.Output[str],
    access: pulumi.Output[dict[str, Any]],
    asks_cluster: bool,
    deletes_outside_objects: bool,
    own_node_pools: Sequence[str],
    timeout: timedelta | None,
    wait_for: Resources,
) -> list[Gate]:
    """The gate is created after `wait_for` and deleted before it, yet is no dependent of it for `--target-dependents`.

    Its only edges are those of `identifier` and `kubeconfig`, which lead to the control plane, and one to the
    component `cluster`. The engine deletes it before every child of that component that was registered earlier.
    Without `control_plane`, the resource whose delete ends the cluster, there is no record.
    """
    name, common = f"{cluster.pulumi_resource_name}-teardown", {"cluster": identifier, "askCluster": asks_cluster}
    # With `--continue-on-error`, the engine spares only what a failed resource has edges to.
    hold = Gate(
        f"{name}-hold",
        kind=TeardownHold,
        condition={**common, "gate": name},
        access=access,
        timeout=timeout,
        opts=child_of(cluster, *wait_for),
    )
    after_hold = _without_edges(pulumi.Output.all(access, hold.urn))
    late_access = pulumi.Output.all(after_hold, kubeconfig).apply(lambda both: both[0][0])
    # Given the component itself, the SDK would put an edge to each of its children in its place.
    component = _without_edges(cluster.urn.apply(lambda urn: [DependencyResource(urn)]))
    later = {"ownNodePools": list(own_node_pools)} if own_node_pools else {}
    gate = Gate(
        name,
        kind=Teardown,
        condition={**common, "holds": ["load balancers"], "deleteOutsideObjects": deletes_outside_objects, **later},
        access=late_access,
        timeout=timeout,
        opts=pulumi.ResourceOptions(parent=cluster, depends_on=component),
    )
    if control_plane is None:
        return [hold, gate]
    record = Gate(
        f"{name}-record",
        kind=TeardownRecord,
        condition={**common, "gate": gate.found.apply(lambda found: (found or {}).get("id", ""))},
        access=late_access,
        timeout=timeout,
        # A delete cannot tell a destroy from a replacement or a rename. Only the engine can, through `deleted_with`.
        opts=pulumi.ResourceOptions(parent=cluster, depends_on=[gate], deleted_with=control_plane),
    )
    return [hold, gate, record]


def _without_edges(value: pulumi.Output[T]) -> pulumi.Output[T]:
    """The same value, as late, but whatever takes it does not depend on the resources that it came from."""
    parts: list[Any] = [value.future(with_unknowns=True), value.is_known(), value.is_secret()]
    return pulumi.Output(set(), *map(asyncio.ensure_future, parts))
