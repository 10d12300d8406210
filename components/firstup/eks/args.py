"""The description of a whole EKS cluster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self, Unpack

from pydantic import Field, model_validator

from firstup.addons.catalog import AddonSupport
from firstup.addons.known.cilium import is_chained
from firstup.addons.node_source import NodeSource
from firstup.addons.workload_identity_args import WorkloadIdentityArgs
from firstup.aws import models
from firstup.clusters.args import MAX_POOLS, NEEDS_THE_API, ClusterArgs, TeardownArgs
from firstup.eks import catalog
from firstup.eks.control_plane_args import EksControlPlaneArgs
from firstup.eks.fargate_args import EksFargateProfileArgs
from firstup.eks.pool_args import EksNodePoolArgs
from firstup.spec import Invalid, known
from firstup.spec.values import Name

if TYPE_CHECKING:
    from firstup.eks.dicts import EksClusterArgsDict

AUTO_MODE = "Auto Mode"
OTHER_NODES = "the nodes that firstup has not adopted"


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
    workload_identities: dict[Name, WorkloadIdentityArgs] = Field(default_factory=dict)
    """AWS roles for your own service accounts, each under a name of your choice. `provider`, your own add-ons and Argo
    CD's root application wait for them."""
    teardown: TeardownArgs = Field(default_factory=TeardownArgs)
    """What `pulumi destroy` does about load balancers and nodes that belong to objects from outside the stack."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EksClusterArgsDict]) -> None: ...

    def addon_support(self) -> AddonSupport:
        if self.adopt:
            return catalog.addon_support()  # It has its own, and a second copy would overwrite them.
        if self.node_pools or self._has_preset("karpenter"):
            return catalog.addon_support(
                ("vpc-cni", "kube-proxy", catalog.POD_IDENTITY_AGENT, "coredns"), nodes_need_cni=True
            )
        # Auto Mode's nodes bring all four with them, and Fargate all but DNS.
        return catalog.addon_support(() if self.is_auto and not self.fargate_profiles else ("coredns",))

    def _has_preset(self, name: str) -> bool:
        given = self.addons.get(name)
        return given is not None and given.wants_preset

    def node_sources(self) -> Sequence[NodeSource]:
        described = [pool.as_node_source(name) for name, pool in self.node_pools.items()]
        described += [profile.as_node_source(name) for name, profile in self.fargate_profiles.items()]
        if self.adopt:
            # Marked as spot, so that an add-on waits for a pool that is known where one can run it.
            described.append(NodeSource(OTHER_NODES, labels=None, is_spot=True, runs_daemon_sets=False))
        if not (self.auto_mode and self.is_auto and self.auto_mode.node_pools):
            return described
        critical_only = [{"key": "CriticalAddonsOnly", "effect": "NoSchedule"}]
        taints = [] if "general-purpose" in self.auto_mode.node_pools else critical_only
        return [*described, NodeSource(AUTO_MODE, taints, labels=None, runs_daemon_sets=False, is_on_demand=True)]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for name in self.node_pools.keys() & self.fargate_profiles.keys():
            raise Invalid("is also the name of a node pool. Rename one.", "fargate_profiles", name)
        for name, pool in self.node_pools.items():
            own, clusters = known(pool.version), known(self.version)
            if own and clusters and not 0 <= int(clusters[2:]) - int(own[2:]) <= 1:
                message = "must be the cluster's version or the one before: EKS upgrades no further past a pool."
                raise Invalid(message, "node_pools", name, "version")
            try:
                pool.require_image_for(clusters if pool.version is None else own)
            except Invalid as error:
                raise error.under("node_pools", name) from None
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

    @model_validator(mode="after")
    def _addons_can_work(self) -> Self:
        order = self.plan()
        has_agent = self.is_auto or any(one.addon.name == catalog.POD_IDENTITY_AGENT for one in order)
        for planned in order:
            addon, source = planned.addon, planned.node_source
            uses_agent = addon.identity and addon.identity.mode != "irsa" and not (source and source.selectors)
            if self.adopt and uses_agent and not has_agent:
                fix = f"Add `{catalog.POD_IDENTITY_AGENT}` to `addons`, or set `identity.mode: irsa`."
                raise Invalid(f"gets its AWS role through an agent that is not listed. {fix}", "addons", addon.name)
            if addon.name == "cilium" and self.ip_family == "ipv6" and not is_chained(addon):
                raise Invalid("hands out only IPv4 addresses in a VPC. Use `vpc-cni`.", "addons", addon.name)
        if self._has_preset("karpenter") and self.authentication_mode == "CONFIG_MAP":
            raise Invalid(
                "rules out the access entry of Karpenter's nodes. Use API_AND_CONFIG_MAP.", "authentication_mode"
            )
        for name, pool in self.node_pools.items() if self._has_preset("cluster-autoscaler") else ():
            if not pool.autoscaled and known(pool.least) != known(pool.most):
                message = "is required, since cluster-autoscaler resizes every pool that has a range. Set it to true."
                raise Invalid(message, "node_pools", name, "autoscaled")
        if self.workload_identities and not self.endpoint.reachable:
            raise Invalid("needs the Kubernetes API, which `endpoint.reachable` rules out.", "workload_identities")
        return self

    @model_validator(mode="after")
    def _compute_fits_the_cluster(self) -> Self:
        entries = {known(entry.principal_arn): (name, entry.type) for name, entry in self.access_entries.items()}
        parts: list[tuple[str, str, EksNodePoolArgs | EksFargateProfileArgs]] = [
            *(("node_pools", name, pool) for name, pool in self.node_pools.items()),
            *(("fargate_profiles", name, profile) for name, profile in self.fargate_profiles.items()),
        ]
        for key, name, part in parts:
            tags = {*(known(self.tags) or ()), *(known(part.tags) or ()), *(["Name"] if key == "node_pools" else [])}
            if part.tags and len(tags) > models.longest("eks", "TagMap"):
                raise Invalid("come to more than AWS allows, with the cluster's. Remove some.", key, name, "tags")
            entry, kind = entries.get(known(part.role_arn) or "", ("", ""))
            if kind == "STANDARD":
                message = f"is the role of {key}.{name}, which needs the entry that EKS makes for it. Remove this one."
                raise Invalid(message, "access_entries", entry, "principal_arn")
        return self
