"""The description of a whole EKS cluster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self, Unpack

from pydantic import Field, model_validator

from firstup.addons.catalog import AddonSupport
from firstup.addons.placement import NodeSource
from firstup.clusters.args import MAX_POOLS, NEEDS_THE_API, ClusterArgs, TeardownArgs
from firstup.eks import catalog
from firstup.eks.control_plane_args import EksControlPlaneArgs
from firstup.eks.pool_args import EksFargateProfileArgs, EksNodePoolArgs
from firstup.spec import Invalid, known
from firstup.spec.values import Name

if TYPE_CHECKING:
    from firstup.eks.dicts import EksClusterArgsDict

AUTO_MODE = "Auto Mode"


class EksClusterArgs(EksControlPlaneArgs, ClusterArgs):
    """An Amazon EKS cluster: `kind: eks`.

    Example:
        ```python
        firstup.EksClusterArgs(version="1.36", node_pools={"system": {"size": 2}})
        ```
    """

    node_pools: Annotated[dict[Name, EksNodePoolArgs], Field(max_length=MAX_POOLS)] = Field(default_factory=dict)
    """The cluster's managed node groups, each under a name of your choice."""
    fargate_profiles: Annotated[dict[Name, EksFargateProfileArgs], Field(max_length=MAX_POOLS)] = Field(
        default_factory=dict
    )
    """The cluster's Fargate profiles, each under a name that no node pool has."""
    teardown: TeardownArgs = Field(default_factory=TeardownArgs)
    """What `pulumi destroy` does about load balancers and nodes that belong to objects from outside the stack."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EksClusterArgsDict]) -> None: ...

    def addon_support(self) -> AddonSupport:
        if self.node_pools:
            return catalog.addon_support(
                ("vpc-cni", "kube-proxy", catalog.POD_IDENTITY_AGENT, "coredns"), nodes_need_cni=True
            )
        # Auto Mode's nodes bring all four with them, and Fargate all but DNS.
        return catalog.addon_support(() if self.is_auto and not self.fargate_profiles else ("coredns",))

    def node_sources(self) -> Sequence[NodeSource]:
        described = [pool.as_node_source(name) for name, pool in self.node_pools.items()]
        described += [profile.as_node_source(name) for name, profile in self.fargate_profiles.items()]
        if not (self.auto_mode and self.is_auto):
            return described
        critical_only = [{"key": "CriticalAddonsOnly", "effect": "NoSchedule"}]
        taints = [] if "general-purpose" in self.auto_mode.node_pools else critical_only
        return [*described, NodeSource(AUTO_MODE, taints, labels=None, runs_daemon_sets=False)]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for name in self.node_pools.keys() & self.fargate_profiles.keys():
            raise Invalid("is also the name of a node pool. Rename one.", "fargate_profiles", name)
        for name, pool in self.node_pools.items():
            own, clusters = known(pool.version), known(self.version)
            if own and clusters and not 0 <= int(clusters[2:]) - int(own[2:]) <= 1:
                message = "must be the cluster's version or the one before: EKS upgrades no further past a pool."
                raise Invalid(message, "node_pools", name, "version")
            runs = clusters if pool.version is None else own
            if runs and pool.release_minor not in (None, runs):
                message = (
                    f"is an image for Kubernetes {pool.release_minor}, and the pool is to run {runs}. "
                    f"Name a release of {runs}, or remove the key."
                )
                raise Invalid(message, "node_pools", name, "release_version")
        for planned in self.plan():
            addon = planned.addon
            if (
                not self.endpoint.reachable
                and addon.owner != "external"
                and (addon.form, addon.owner) != ("managed", "firstup")
            ):
                raise Invalid(NEEDS_THE_API, "addons", addon.name)
            is_on_fargate = planned.node_source is not None and planned.node_source.selectors is not None
            if is_on_fargate and addon.identity and addon.identity.mode == "pod-identity":
                raise Invalid("Fargate has no pod identity. Use `irsa`.", "addons", addon.name, "identity", "mode")
        return self
