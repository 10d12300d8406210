"""A whole Kapsule cluster, in order."""

from typing import TYPE_CHECKING, Any, Unpack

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

if TYPE_CHECKING:
    from firstup.kapsule.dicts import KapsuleClusterArgsDict, KapsuleClusterFields


class KapsuleCluster(Cluster):
    """A Scaleway Kapsule cluster with its network, node pools and add-ons.

    The component creates the network, the control plane and the pools. It then waits for the API server's DNS name, for
    the API server and for Ready nodes, and installs the add-ons.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `KapsuleClusterArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        **fields: Keys of `KapsuleClusterArgs`, which override the same keys in `args`. Here `network` also takes a
            `ScalewayNetwork`.

    Example:
        ```python
        cluster = firstup.KapsuleCluster("shop", version="1.36", node_pools={"system": {"size": 2}})
        pulumi.export("kubeconfig", cluster.kubeconfig)
        ```
    """

    network: ScalewayNetwork
    """The cluster's network."""
    control_plane: KapsuleControlPlane
    """The cluster's control plane."""
    node_pools: dict[str, KapsuleNodePool]
    """The cluster's node pools, by name."""
    cluster_id: pulumi.Output[str]
    """The cluster's ID in Scaleway. It waits only for the control plane."""

    def __init__(
        self,
        name: str,
        args: "KapsuleClusterArgs | KapsuleClusterArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        **fields: "Unpack[KapsuleClusterFields]",
    ) -> None:
        given, network = with_network(fields, ScalewayNetwork)
        args = parse(KapsuleClusterArgs, args, given, where=name)
        require_stack_region(args, opts, name)
        super().__init__("firstup:kapsule:Cluster", name, None, opts)

        self.network = network or self._network(name, args)
        stated = args.model_fields_set & KapsuleControlPlaneArgs.model_fields.keys()
        own_fields: dict[str, Any] = {key: getattr(args, key) for key in stated} | {"network": self.network}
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
            wait_until_empty=args.delete_additional_resources,
            **gateway,
        )
