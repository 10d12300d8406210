"""The gates on a Kapsule pool."""

from datetime import timedelta
from typing import Any

import pulumi
import pulumiverse_scaleway as scw

from firstup.access import ClusterAccess
from firstup.clusters.sizes import sizes_of
from firstup.edges import child_of
from firstup.gates.drain import drain_gate
from firstup.gates.kubernetes import NodesGate
from firstup.gates.resource import Gate
from firstup.kapsule.pool_args import KapsuleNodePoolArgs
from firstup.scaleway.identity import identity_of

# Unlike the pool's name, its ID is never cut short to fit a label.
_POOL_LABEL = "k8s.scaleway.com/pool"


def cloud_access(cluster: scw.kubernetes.Cluster) -> dict[str, Any]:
    """The part of a gate's `access` that lets it ask Scaleway about the cluster."""
    return {"kapsule": {"identity": identity_of(cluster), "cluster": cluster.id, "project": cluster.project_id}}


def pool_gate(
    name: str,
    cluster: scw.kubernetes.Cluster,
    pool: scw.kubernetes.Pool,
    timeout: timedelta | None,
    opts: pulumi.ResourceOptions,
    min_size: pulumi.Input[int] | None = None,
) -> Gate:
    """Its `found` lists the nodes, which the pool's own `nodes` may not do until a refresh.

    Nor does the pool's own `min_size` show a 0 that the settings gate has sent.
    """
    return Gate(
        f"{name}-pool",
        kind="kapsule-pool",
        condition={"pool": pool.id},
        access=cloud_access(cluster),
        timeout=timeout,
        triggers=[cluster.version, pool.size, pool.min_size if min_size is None else min_size, pool.max_size],
        opts=opts,
    )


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


def settings_gate(
    parent: pulumi.ComponentResource,
    cluster: scw.kubernetes.Cluster,
    pool: scw.kubernetes.Pool,
    args: KapsuleNodePoolArgs,
    default_zone: pulumi.Output[str],
) -> Gate:
    """Sends what the provider leaves out, and refuses the removal of a key that the provider would not notice."""
    kept_once_given = {
        "zone": args.zone,
        "disk.size": args.disk.size,
        "disk.type": args.disk.type,
        "security_group_id": args.security_group_id,
    }
    return Gate(
        f"{parent.pulumi_resource_name}-settings",
        kind="kapsule-pool-settings",
        condition={
            "pool": pool.id,
            "given": [key for key, value in kept_once_given.items() if value is not None],
            "isInDefaultZone": pulumi.Output.all(pool.zone, default_zone).apply(lambda both: both[0] == both[1]),
            "maxUnavailable": args.max_unavailable,
            **sizes_of(args),
        },
        access=cloud_access(cluster),
        timeout=args.timeout,
        opts=child_of(parent),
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
