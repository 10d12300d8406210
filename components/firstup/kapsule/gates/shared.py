"""The shared gates as a Kapsule pool uses them."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

import pulumi

from firstup.clusters.drain import drain_gate
from firstup.gates.access import ClusterAccess
from firstup.gates.nodes import NodesGate
from firstup.gates.resource import Gate
from firstup.scaleway.identity import identity_of

if TYPE_CHECKING:  # The gates' process would wait for it.
    import pulumiverse_scaleway as scw

# Unlike the pool's name, its ID is never cut short to fit a label.
_POOL_LABEL = "k8s.scaleway.com/pool"


def cloud_access(cluster: scw.kubernetes.Cluster) -> dict[str, Any]:
    """The part of a gate's `access` that lets it ask Scaleway about the cluster."""
    return {"kapsule": {"identity": identity_of(cluster), "cluster": cluster.id, "project": cluster.project_id}}


def nodes_gate(
    name: str,
    access: ClusterAccess,
    pool: scw.kubernetes.Pool,
    listed: Gate,
    count: pulumi.Input[int],
    timeout: timedelta | None,
    opts: pulumi.ResourceOptions,
) -> NodesGate:
    return NodesGate(
        f"{name}-nodes",
        cluster=access,
        labels=_labels_of(pool),
        count=count,
        timeout=timeout,
        # It runs again whenever the pool's nodes have changed.
        triggers=[listed.found],
        opts=opts,
    )


def kapsule_drain_gate(
    parent: pulumi.ComponentResource,
    cluster: scw.kubernetes.Cluster,
    pool: scw.kubernetes.Pool,
    timeout: timedelta | None,
) -> Gate:
    """It needs no edge to the API's gates, since it makes no request until it is deleted."""
    kubeconfig = cluster.kubeconfigs.apply(lambda found: found[0].config_file if found else "")
    return drain_gate(
        parent,
        pool,
        labels=_labels_of(pool),
        cluster=cluster.id,
        control_plane=cluster,
        access={"kubeconfig": kubeconfig, **cloud_access(cluster)},
        timeout=timeout,
    )


def _labels_of(pool: scw.kubernetes.Pool) -> dict[str, pulumi.Output[str]]:
    return {_POOL_LABEL: pool.id.apply(lambda located: located.rpartition("/")[2])}
