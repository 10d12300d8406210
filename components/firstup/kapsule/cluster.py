"""A whole Kapsule cluster, in order."""

from collections.abc import Mapping
from typing import Any

import pulumi

from firstup._pulumi.edges import child_of
from firstup.clusters.base import Cluster
from firstup.clusters.network import with_network
from firstup.kapsule.api import KapsuleApi
from firstup.kapsule.args import KapsuleClusterArgs
from firstup.kapsule.control_plane import KapsuleControlPlane, require_stack_region
from firstup.kapsule.control_plane_args import KapsuleControlPlaneArgs
from firstup.kapsule.node_pool import KapsuleNodePool
from firstup.scaleway.network import ScalewayNetwork
from firstup.spec import known, parse


class KapsuleCluster(Cluster):
    """Network, control plane, pools, pool gates, name gate, API gate, nodes gates, then the add-ons.

    Takes the fields of `KapsuleClusterArgs`, as one object, a dict or keywords.
    """

    network: ScalewayNetwork
    control_plane: KapsuleControlPlane
    node_pools: dict[str, KapsuleNodePool]
    cluster_id: pulumi.Output[str]
    """It waits for the control plane alone."""

    def __init__(
        self,
        name: str,
        args: KapsuleClusterArgs | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
        **fields: Any,
    ) -> None:
        fields, network = with_network(fields, ScalewayNetwork)
        args = parse(KapsuleClusterArgs, args, fields, where=name)
        require_stack_region(args, opts, name)
        super().__init__("firstup:kapsule:Cluster", name, None, opts)

        self.network = network or self._network(name, args)
        stated = args.model_fields_set & KapsuleControlPlaneArgs.model_fields.keys()
        own_fields = {key: getattr(args, key) for key in stated} | {"network": self.network}
        self.control_plane = plane = KapsuleControlPlane(
            name, None, child_of(self), most_nodes=args.most_nodes, **own_fields
        )
        self.cluster_id = plane.cluster.id

        self.node_pools = {}
        for key in dict.fromkeys([args.first_pool, *args.node_pools]):
            pool = args.node_pools[key]
            # Scaleway refuses an empty pool until another one has a node.
            first = [self.node_pools[args.first_pool].pool] if known(pool.desired) == 0 else []
            self.node_pools[key] = KapsuleNodePool(
                f"{name}-{key}",
                pool,
                child_of(self),
                cluster=plane,
                wait_for=first,
                timeout=pool.timeout or args.gate_timeout,
            )
        pools = list(self.node_pools.values())
        api = KapsuleApi(name, child_of(self), cluster=plane, pools=pools, timeout=args.gate_timeout)
        for made, gate in zip(pools, api.nodes_gates, strict=True):
            made.ready.append(gate)

        # No add-on can come before the nodes here, and none needs to: Scaleway brings the CNI.
        self._start_addons(api.context, args)
        self._finish(
            {key: made.ready for key, made in self.node_pools.items()},
            kubeconfig=api.kubeconfig,
            endpoint=api.endpoint,
            teardown=args.teardown,
            outputs={
                "cluster_id": self.cluster_id,
                "private_network_id": self.network.private_network_id,
                "node_names": {key: made.node_names for key, made in self.node_pools.items()},
                "node_addresses": {key: made.node_addresses for key, made in self.node_pools.items()},
            },
        )

    def _network(self, name: str, args: KapsuleClusterArgs) -> ScalewayNetwork:
        given = args.network
        needs_gateway = args.has_private_pool and given.gateway is None and given.private_network_id is None
        gateway: dict[str, Any] = {"gateway": True} if needs_gateway else {}
        return ScalewayNetwork(
            name,
            given,
            child_of(self),
            region=args.region,
            project_id=args.project_id,
            tags=args.tags,
            in_cluster=True,
            **gateway,
        )
