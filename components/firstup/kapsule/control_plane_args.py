"""The description of a Kapsule control plane."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import Field, model_validator

from firstup.clusters.allow_list import AllowListArgs
from firstup.kapsule.values import AdmissionPlugin, FeatureGate, ServiceCidr
from firstup.scaleway.network_args import ScalewayNetworkArgs
from firstup.scaleway.values import Id, Region, region_of
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.ranges import Path, require_apart
from firstup.spec.values import AnyCase, Cidr, Count, KubernetesVersion, LowerCase, Name, TagList, matching

if TYPE_CHECKING:
    from firstup.kapsule.dicts import (
        KapsuleControlPlaneArgsDict,
        KapsuleEndpointArgsDict,
        KapsuleMaintenanceWindowArgsDict,
    )

DEFAULT_RANGES = {"pod_cidr": "100.64.0.0/15", "service_cidr": "10.32.0.0/20"}

KapsuleVersion = Annotated[
    KubernetesVersion, matching(r"1\.[1-9]\d{1,2}(\.\d{1,3})?", 'a version like "1.36" or "1.36.1"')
]
Day = Literal["any", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class KapsuleMaintenanceWindowArgs(Args):
    """The two hours in which Scaleway may install a patch release of Kubernetes. The short form is the day.

    Example:
        ```python
        firstup.KapsuleMaintenanceWindowArgs(day="sunday", start_hour=4)
        ```
    """

    day: Annotated[Day, AnyCase] = "any"
    """The day of the week on which the window opens."""
    start_hour: Input[Annotated[Count, Field(le=23)]] = 3
    """The hour at which the window opens, in UTC."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KapsuleMaintenanceWindowArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"day": shorthand}


class KapsuleEndpointArgs(AllowListArgs):
    """Who may connect to the API server of a Kapsule cluster.

    Example:
        ```python
        firstup.KapsuleEndpointArgs(allow=["198.51.100.0/24"])
        ```
    """

    allow: Input[Annotated[list[Input[Cidr]], Field(min_length=1)]] | None = None
    """The address ranges that may connect to the API server. Include the address of the machine that runs Pulumi.
    firstup adds the address of a gateway that it creates. By default anyone may connect."""
    allow_scaleway: bool = True
    """Whether Scaleway's own ranges may connect in addition to `allow`. Nodes with public addresses connect from those
    ranges."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KapsuleEndpointArgsDict]) -> None: ...


class KapsuleControlPlaneArgs(Args):
    """The arguments of the `KapsuleControlPlane` component: a Kapsule cluster without its pools and add-ons.

    Example:
        ```python
        firstup.KapsuleControlPlaneArgs(version="1.36", region="fr-par")
        ```
    """

    version: Input[KapsuleVersion]
    """The Kubernetes version, in quotes. With a minor version like `"1.36"`, Scaleway installs patch releases in the
    maintenance window. A full version like `"1.36.1"` pins that release."""
    maintenance_window: KapsuleMaintenanceWindowArgs | None = None
    """When Scaleway may install a patch release. The default is any day at 03:00 UTC."""
    cluster_name: Input[Name] | None = None
    """The cluster's name in Scaleway. The default is `name` with a random suffix."""
    region: Input[Region] | None = None
    """The cluster's region, like `fr-par`. The default is the Scaleway provider's region."""
    project_id: Input[Id] | None = None
    """The ID of the cluster's Scaleway project. The default is the Scaleway provider's project."""
    type: Input[Annotated[str, LowerCase, matching(r"kapsule[a-z0-9-]*", "like kapsule or kapsule-dedicated-4")]] = (
        "kapsule"
    )
    """The control plane's offer: the shared `kapsule`, or a dedicated one like `kapsule-dedicated-4`. firstup refuses a
    downgrade that would replace the cluster."""
    cni: Annotated[Literal["cilium", "calico"], AnyCase] = "cilium"
    """The cluster's network plugin. firstup refuses a change, because the change would replace the cluster."""
    network: ScalewayNetworkArgs = Field(default_factory=ScalewayNetworkArgs)
    """The cluster's Private Network. By default firstup creates one."""
    pod_cidr: Input[Cidr] | None = None
    """The address range of pods. The default is 100.64.0.0/15. firstup refuses a change, because the change would
    replace the cluster."""
    service_cidr: Input[ServiceCidr] | None = None
    """The address range of Kubernetes Services. The default is 10.32.0.0/20. firstup refuses a change, because the
    change would replace the cluster."""
    endpoint: KapsuleEndpointArgs = Field(default_factory=KapsuleEndpointArgs)
    """Who may connect to the API server. By default anyone may."""
    delete_additional_resources: bool = False
    """Whether Scaleway, when it deletes the cluster, also deletes the cluster's volumes with their data, its load
    balancers, and its network if that is empty."""
    feature_gates: Input[list[Input[FeatureGate]]] | None = None
    """The Kubernetes feature gates to turn on, from those that Scaleway lists for the cluster's version."""
    admission_plugins: Input[list[Input[AdmissionPlugin]]] | None = None
    """The Kubernetes admission plugins to turn on, from those that Scaleway lists for the cluster's version."""
    tags: TagList | None = None
    """Scaleway tags for the cluster and its network. Give a list, or a map whose entries become `key=value` tags."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KapsuleControlPlaneArgsDict]) -> None: ...

    def places(self) -> Iterator[tuple[Path, Any]]:
        """Every key that implies a region."""
        yield ("region",), self.region
        yield ("network", "private_network_id"), self.network.private_network_id
        yield ("network", "vpc_id"), self.network.vpc_id
        yield ("network", "gateway", "zone"), self.network.gateway and self.network.gateway.zone

    def require_one_region(self, region: str | None = None) -> None:
        """Raises `Invalid`. Without `region`, the first key that implies one decides."""
        for path, place in self.places():
            if isinstance(place, str) and (own := region_of(place)) and own != (region := region or own):
                raise Invalid(f"is in {own}, and the cluster in {region}. Change it, or set `region`.", *path)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.maintenance_window and (known(self.version) or "").count(".") == 2:
            message = 'has no use with a pinned patch release. Remove it, or give `version` a minor, like "1.36".'
            raise Invalid(message, "maintenance_window")
        # Defaults first, so that an overlap is reported on a key that the user wrote.
        defaults: dict[Path, Any] = {(key,): cidr for key, cidr in DEFAULT_RANGES.items() if not getattr(self, key)}
        stated: dict[Path, Any] = {(key,): cidr for key in DEFAULT_RANGES if (cidr := getattr(self, key))}
        require_apart({**defaults, **stated, ("network", "cidr"): self.network.cidr})
        self.require_one_region()
        return self
