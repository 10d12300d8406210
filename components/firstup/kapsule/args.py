"""The description of a whole Kapsule cluster."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self, Unpack

from pydantic import Field, model_validator

from firstup.addons.catalog import AddonSupport
from firstup.addons.node_source import NodeSource
from firstup.clusters.args import MAX_POOLS, ClusterArgs, TeardownArgs
from firstup.kapsule import catalog
from firstup.kapsule.control_plane_args import KapsuleControlPlaneArgs
from firstup.kapsule.pool_args import KapsuleNodePoolArgs
from firstup.spec import Invalid, known
from firstup.spec.ranges import Path
from firstup.spec.values import Name

if TYPE_CHECKING:
    from firstup.kapsule.dicts import KapsuleClusterArgsDict


class KapsuleClusterArgs(KapsuleControlPlaneArgs, ClusterArgs):
    """A Scaleway Kapsule cluster: `kind: kapsule`.

    Example:
        ```python
        firstup.KapsuleClusterArgs(version="1.36", node_pools={"system": {"size": 2}})
        ```
    """

    node_pools: Annotated[dict[Name, KapsuleNodePoolArgs], Field(min_length=1, max_length=MAX_POOLS)]
    """The cluster's node pools, each under a name of your choice. The Kubernetes API exists only while one of the pools
    has a node."""
    teardown: TeardownArgs = Field(default_factory=TeardownArgs)
    """What `pulumi destroy` does about load balancers and nodes that belong to objects from outside the stack."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KapsuleClusterArgsDict]) -> None: ...

    @property
    def has_private_pool(self) -> bool:
        return any(pool.private for pool in self.node_pools.values())

    @property
    def most_nodes(self) -> int | None:
        """None if a pool's size is an Output."""
        sizes = [known(pool.most) for pool in self.node_pools.values()]
        return None if None in sizes else sum(filter(None, sizes))

    @property
    def first_pool(self) -> str:
        """The pool that the API is waited for after: one with nodes, and the fewest things to wait for itself."""
        node_sources = {node_source.name: node_source for node_source in self.node_sources()}
        return min(
            self.node_pools,
            key=lambda name: (
                node_sources[name].is_empty,
                bool(node_sources[name].taints),
                self.node_pools[name].private,
                name,
            ),
        )

    def addon_support(self) -> AddonSupport:
        return catalog.addon_support(self.cni)

    def node_sources(self) -> Sequence[NodeSource]:
        return [pool.as_node_source(name) for name, pool in self.node_pools.items()]

    def places(self) -> Iterator[tuple[Path, Any]]:
        yield from super().places()
        for name, pool in self.node_pools.items():
            yield from ((("node_pools", name, key), place) for key, place in pool.places().items())

    @model_validator(mode="after")
    def _private_pools_have_a_way_out(self) -> Self:
        network = self.network
        if (
            self.has_private_pool
            and network.private_network_id is None
            and network.gateway
            and not network.gateway.enabled
        ):
            raise Invalid("is off, and private pools cannot join without it. Remove this key.", "network", "gateway")
        return self
