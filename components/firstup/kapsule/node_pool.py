"""A Kapsule pool whose nodes are listed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import pulumi
import pulumiverse_scaleway as scw

from firstup._pulumi.edges import child_of
from firstup.clusters.rolling import update_timeouts
from firstup.clusters.sizes import sizes_of
from firstup.errors import ConfigError
from firstup.gates.resource import Gate
from firstup.kapsule.control_plane import KapsuleControlPlane
from firstup.kapsule.gates.pool import pool_gate
from firstup.kapsule.gates.pool_settings import settings_gate
from firstup.kapsule.gates.shared import kapsule_drain_gate, nodes_gate
from firstup.kapsule.pool_args import KapsuleNodePoolArgs
from firstup.kapsule.pool_zone import checked_zone, in_zone, resolved_zone
from firstup.kapsule.warnings import pool_warnings, warn
from firstup.scaleway.identity import zone_in
from firstup.spec import known, parse

if TYPE_CHECKING:
    from firstup.kapsule.cluster import KapsuleCluster
    from firstup.kapsule.dicts import KapsuleNodePoolArgsDict


def parts_of(cluster: object, where: str) -> tuple[scw.kubernetes.Cluster, KapsuleControlPlane | None]:
    """The provider's resource behind `cluster`, and its control plane if that is firstup's."""
    plane = getattr(cluster, "control_plane", cluster)
    if isinstance(plane, KapsuleControlPlane):
        return plane.cluster, plane
    if not isinstance(cluster, scw.kubernetes.Cluster):
        raise ConfigError.at(
            f"{where}.cluster", "must be a KapsuleCluster, a KapsuleControlPlane or a scaleway.kubernetes.Cluster."
        )
    return cluster, None


class KapsuleNodePool(pulumi.ComponentResource):
    """A Kapsule node pool, with a gate that waits until Scaleway lists its nodes.

    The pool's name is generated, so a replacement comes up before the old pool is drained and deleted.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `KapsuleNodePoolArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        cluster: A `KapsuleCluster`, a `KapsuleControlPlane` or your own `scaleway.kubernetes.Cluster`.
        wait_for: Resources that must exist before the nodes start. For a private pool on your own cluster, pass the
            gateway's attachment to the network.
        **fields: Keys of `KapsuleNodePoolArgs`, which override the same keys in `args`.

    Example:
        ```python
        plane = firstup.KapsuleControlPlane("shop", version="1.36")
        pool = firstup.KapsuleNodePool("system", cluster=plane, node_type="PRO2-S", size=3)
        pulumi.export("addresses", pool.node_addresses)
        ```
    """

    args: KapsuleNodePoolArgs
    """The pool's validated settings."""
    pool: scw.kubernetes.Pool
    """The Scaleway provider's pool resource."""
    listed: Gate
    """The gate that waits until Scaleway lists the pool's nodes."""
    ready: list[pulumi.Resource]
    """The resources that show that the pool is ready, to use in `depends_on` or `wait_for`."""
    node_names: pulumi.Output[list[str]]
    """The nodes' names, as of the last `pulumi up` that created or changed the pool."""
    node_addresses: pulumi.Output[list[str]]
    """The nodes' public addresses or, in a private pool, their private addresses, in the order of `node_names`."""
    private_addresses: pulumi.Output[list[str]]
    """The nodes' private addresses, as of the last `pulumi up` that created or changed the pool."""

    def __init__(
        self,
        name: str,
        args: "KapsuleNodePoolArgs | KapsuleNodePoolArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: "KapsuleCluster | KapsuleControlPlane | scw.kubernetes.Cluster",
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: "Unpack[KapsuleNodePoolArgsDict]",
    ) -> None:
        self.args = args = parse(KapsuleNodePoolArgs, args, fields, where=name)
        owner, plane = parts_of(cluster, name)
        if args.private and plane and not plane.network.egress and plane.network.args.private_network_id is None:
            raise ConfigError.at(f"{name}.private", "needs a gateway. Set `network.gateway: true` on the cluster.")
        places = args.places()
        plain_zone = checked_zone(places, known(plane.args.region) if plane else None, name)
        super().__init__("firstup:kapsule:NodePool", name, None, opts)
        warn(self, pool_warnings(args))
        # Nodes without a public address reach the control plane only through the gateway.
        egress = plane.network.egress if plane and args.private else []
        region = owner.id.apply(lambda located: located.partition("/")[0])
        default_zone = zone_in(region, self)
        has_outputs = any(isinstance(place, pulumi.Output) for place in places.values())
        late_zone = resolved_zone(places, owner.region, default_zone, name) if has_outputs else default_zone
        stated_zone = args.zone or plain_zone
        zone = stated_zone or late_zone
        edges = [*(plane.ready if plane else ()), *egress, *wait_for]
        self.pool = self._pool(owner, region, zone, edges, is_zone_stated=stated_zone is not None)
        drain = kapsule_drain_gate(self, owner, self.pool, args.timeout)
        settings = settings_gate(self, owner, self.pool, args, default_zone if args.zone else zone)
        # It lists the nodes once their number is set. The nodes gate follows it, and must be deleted before a drain.
        self.listed = pool_gate(name, owner, self.pool, args.timeout, child_of(self, settings, drain), args.least)
        self.ready = [self.pool, self.listed]
        if context := getattr(cluster, "context", None):
            after = child_of(self, self.listed)
            self.ready += [nodes_gate(name, context.access, self.pool, self.listed, args.awaited, args.timeout, after)]

        self.node_names = self._of_nodes("name")
        self.node_addresses = self._of_nodes("privateIp" if args.private else "publicIp")
        self.private_addresses = self._of_nodes("privateIp")
        self.register_outputs({"nodeNames": self.node_names, "nodeAddresses": self.node_addresses})

    def _of_nodes(self, key: str) -> pulumi.Output[list[str]]:
        return self.listed.found.apply(lambda found: [node[key] for node in found.get("nodes", []) if node.get(key)])

    def _pool(
        self,
        cluster: scw.kubernetes.Cluster,
        region: pulumi.Output[str],
        zone: pulumi.Input[str],
        edges: list[pulumi.Resource],
        *,
        is_zone_stated: bool,
    ) -> scw.kubernetes.Pool:
        args: Any = self.args  # mypy gives up on this many unions in one call
        sizes = sizes_of(args)
        return scw.kubernetes.Pool(
            self.pulumi_resource_name,
            cluster_id=cluster.id,
            region=region,
            zone=zone,
            # The cluster upgrades its pools. Given no version, the provider would do so again with a pool's next edit.
            version=cluster.version,
            node_type=args.node_type,
            size=sizes["size"],
            min_size=sizes["minSize"],
            max_size=sizes["maxSize"],
            autoscaling=args.autoscaled,
            autohealing=args.autohealing,
            public_ip_disabled=args.private,
            labels=args.labels or None,
            taints=[taint.as_kubernetes() for taint in args.taints] or None,
            upgrade_policy={"max_unavailable": args.max_unavailable, "max_surge": args.max_surge},
            root_volume_type=args.disk.type,
            root_volume_size_in_gb=args.disk.size,
            kubelet_args=args.kubelet_args,
            security_group_id=args.security_group_id,
            placement_group_id=in_zone(args.placement_group_id, zone),
            tags=args.tags,
            opts=pulumi.ResourceOptions(
                parent=self,
                depends_on=edges,
                # A zone that we picked stays, whatever the provider's default becomes.
                ignore_changes=["version"] if is_zone_stated else ["version", "zone"],
                custom_timeouts=update_timeouts(known(args.most), known(args.max_unavailable)),
            ),
        )
