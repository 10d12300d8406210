"""A cluster as its add-ons see it. Each kind of cluster extends this with what its cloud offers."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar

import pulumi
import pulumi_kubernetes as k8s

from firstup.access import ClusterAccess
from firstup.addons.catalog import Data, Offer
from firstup.addons.placement import Compute
from firstup.addons.recipe import Recipe
from firstup.edges import child_of
from firstup.gates.kubernetes import ApiGate
from firstup.kube.objects import Ref

if TYPE_CHECKING:
    from firstup.addons.custody import Custody


@dataclass(frozen=True)
class Job:
    """One add-on to install."""

    name: str
    recipe: Recipe
    parent: pulumi.Resource
    timeout: timedelta | None
    compute: Compute | None


@dataclass(frozen=True)
class Made:
    """Resources that later steps wait for."""

    resources: Sequence[pulumi.Resource] = ()
    triggers: Sequence[Any] = ()
    """Values whose change makes the add-on's gates run again."""
    values: Data = field(default_factory=dict)
    """What the add-on's own values must say about these resources."""


@dataclass(kw_only=True, eq=False)
class Site:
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
    offer: Offer = field(default_factory=Offer)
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

    def chart_values(self, job: Job) -> Data:
        """What a well-known add-on must be told about this cluster."""
        return {}

    def stated_keys(self, job: Job, identity: Made) -> list[str]:
        """Those with a value that Helm or the cloud would keep if the key were only left out."""
        values = job.recipe.values({**self.chart_values(job), **(identity.values if job.recipe.form == "helm" else {})})
        return [key for key, value in {"values": values, "namespace": job.recipe.args.namespace}.items() if value]

    def watch_managed(self, job: Job, custody: "Custody") -> None:
        """Keeps a managed add-on that is being handed over from deletion, until the cloud has let go of it."""

    def grant_identity(self, job: Job) -> Made:
        """Called only where `offer.identities` is set."""
        raise NotImplementedError

    def managed_version(self, job: Job) -> pulumi.Input[str]:
        """Called only where `offer.managed` is set, as is `install_managed`."""
        raise NotImplementedError

    def install_managed(
        self, job: Job, custody: "Custody", identity: Made, wait_for: Sequence[pulumi.Resource]
    ) -> Made:
        raise NotImplementedError
