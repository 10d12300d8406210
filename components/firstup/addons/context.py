"""A cluster as its add-ons see it. Each kind of cluster extends this with what its cloud offers."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import pulumi
import pulumi_kubernetes as k8s

from firstup._pulumi.edges import child_of
from firstup._support.clouds import cloud_part
from firstup.addons.catalog import AddonSupport, Data
from firstup.addons.node_source import NodeSource
from firstup.addons.resolved import ResolvedAddon
from firstup.gates.access import ClusterAccess
from firstup.gates.api import ApiGate
from firstup.kube.objects import Ref

if TYPE_CHECKING:
    from firstup.addons.custody import Custody
    from firstup.addons.workload_identity_args import WorkloadIdentityArgs


@dataclass(frozen=True)
class AddonInstall:
    """One add-on to install."""

    name: str
    addon: ResolvedAddon
    parent: pulumi.Resource
    timeout: timedelta | None
    node_source: NodeSource | None


@dataclass(frozen=True)
class Installed:
    """Resources that later steps wait for."""

    resources: Sequence[pulumi.Resource] = ()
    triggers: Sequence[Any] = ()
    """Values whose change makes the add-on's gates run again."""
    values: Data = field(default_factory=dict)
    """What the add-on's own values must say about these resources."""
    made: Data = field(default_factory=dict)
    """What its follow-up may need to know of the cloud."""
    outputs: Data = field(default_factory=dict)
    accepted: Sequence[pulumi.Resource] = ()
    """What a node group may wait for in place of `resources`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ClusterContext:
    name: str
    parent: pulumi.Resource
    access: ClusterAccess
    kubeconfig: pulumi.Output[str]
    """For firstup's own providers."""
    identifier: pulumi.Output[str]
    """Changes only when the cluster is replaced."""
    api_gate: pulumi.Resource | None = None
    cloud_resource: pulumi.Resource | None = None
    """The control plane, where one resource of this stack takes all that is in the cluster with it."""
    addon_support: AddonSupport = field(default_factory=AddonSupport)
    triggers: Sequence[Any] = ()
    """Values whose change makes every gate run again, such as the cluster's version."""
    gate_timeout: timedelta | None = None
    is_reachable: bool = True
    """False if the user has chosen to go by the cloud's status alone."""
    declared: list[Ref] = field(default_factory=list)
    """The objects and releases that firstup keeps up here, once for each add-on that declares them."""
    let_go: set[str] = field(default_factory=set)
    """The URNs that hand-overs have read so far."""

    has_cloud_addons: ClassVar[bool] = False
    """Whether a managed add-on is a resource of the cloud."""

    @property
    def provider_urn(self) -> pulumi.Output[str]:
        return pulumi.create_urn(f"{self.name}-addons", "pulumi:providers:kubernetes", self.parent)

    @functools.cached_property
    def provider(self) -> k8s.Provider:
        """Waits for the API gate only. Made on first use, since every provider is a process."""
        gate = self.api_gate or ApiGate(f"{self.name}-api", cluster=self.access, opts=child_of(self.parent))
        return k8s.Provider(
            f"{self.name}-addons",
            kubeconfig=self.kubeconfig,
            cluster_identifier=self.identifier,
            # As `kubectl apply` does. What firstup finds in place, it retains.
            upsert_existing_objects=True,
            enable_patch_force=True,
            enable_config_map_mutable=True,
            enable_secret_mutable=True,
            # The provider tests reachability once, when it is configured.
            opts=child_of(self.parent, gate),
        )

    def chart_values(self, install: AddonInstall) -> Data:
        """What a well-known add-on must be told about this cluster."""
        return {}

    def stated_keys(self, install: AddonInstall, identity: Installed) -> list[str]:
        """Those with a value that Helm or the cloud would keep if the key were only left out."""
        values = install.addon.values(
            {**self.chart_values(install), **(identity.values if install.addon.form == "helm" else {})}
        )
        return [key for key, value in {"values": values, "namespace": install.addon.args.namespace}.items() if value]

    def watch_managed(self, install: AddonInstall, custody: "Custody") -> None:
        """Keeps a managed add-on that is being handed over from deletion, until the cloud has let go of it."""

    def prepare_cloud(self, install: AddonInstall) -> Installed:
        """The role of the add-on's pods, and whatever else it needs of the cloud."""
        return Installed()

    def add_workload_identity(self, name: str, args: "WorkloadIdentityArgs", opts: pulumi.ResourceOptions) -> Any:
        raise NotImplementedError


class WithManagedAddons(ClusterContext, ABC):
    """For a kind of cluster whose `addon_support` lists managed add-ons."""

    @abstractmethod
    def managed_version(self, install: AddonInstall) -> pulumi.Input[str]: ...

    @abstractmethod
    def install_managed(
        self, install: AddonInstall, custody: "Custody", identity: Installed, wait_for: Sequence[pulumi.Resource]
    ) -> Installed: ...


class ForeignClusters(Protocol):
    """Makes the context of a cloud's cluster that firstup did not make."""

    addon_support: AddonSupport

    def of(self, cluster: Any, name: str, parent: pulumi.Resource) -> ClusterContext:
        """For the provider's own resource."""

    def named(
        self, cluster_name: pulumi.Input[str], name: str, parent: pulumi.Resource
    ) -> tuple[ClusterContext, pulumi.Output[str]]:
        """With a kubeconfig that has no cloud keys in it. The context's `identifier` is the API server's address."""


def foreign_eks() -> ForeignClusters:
    kind: type[ForeignClusters] = cloud_part("foreign-eks")
    return kind()
