"""The description of a Kapsule control plane."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from firstup.clusters.allow_list import AllowListArgs
from firstup.scaleway.network_args import ScalewayNetworkArgs
from firstup.scaleway.values import Id, Region, region_of
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.ranges import Path, require_apart
from firstup.spec.values import AnyCase, Cidr, Count, KubernetesVersion, LowerCase, Name, TagList, Word, matching

DEFAULT_RANGES = {"pod_cidr": "100.64.0.0/15", "service_cidr": "10.32.0.0/20"}

KapsuleVersion = Annotated[
    KubernetesVersion, matching(r"1\.[1-9]\d{1,2}(\.\d{1,3})?", 'a version like "1.36" or "1.36.1"')
]
Day = Literal["any", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class KapsuleMaintenanceWindowArgs(Args):
    """The two hours in which Scaleway may install a patch release. Short form: the day."""

    day: Annotated[Day, AnyCase] = "any"
    start_hour: Input[Annotated[Count, Field(le=23)]] = 3
    """In UTC."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"day": shorthand}


class KapsuleEndpointArgs(AllowListArgs):
    """Who may reach the API server. By default anyone."""

    allow: Input[Annotated[list[Input[Cidr]], Field(min_length=1)]] | None = None
    """Ranges that may. Include this machine. A gateway that firstup makes is added."""
    allow_scaleway: bool = True
    """Beside `allow`, admit Scaleway's own ranges, where nodes with public addresses call from."""


class KapsuleControlPlaneArgs(Args):
    """A Kapsule control plane and its private network."""

    version: Input[KapsuleVersion]
    """With "1.36", Scaleway installs patch releases in the maintenance window. "1.36.1" pins one."""
    maintenance_window: KapsuleMaintenanceWindowArgs | None = None
    """By default any day at 03:00 UTC."""
    cluster_name: Input[Name] | None = None
    """Its name in Scaleway. By default the component's, with a random suffix."""
    region: Input[Region] | None = None
    """By default the provider's."""
    project_id: Input[Id] | None = None
    """By default the provider's."""
    type: Input[Annotated[str, LowerCase, matching(r"kapsule[a-z0-9-]*", "like kapsule or kapsule-dedicated-4")]] = (
        "kapsule"
    )
    """Shared, or dedicated like `kapsule-dedicated-4`. A step down that would replace the cluster is refused."""
    cni: Annotated[Literal["cilium", "calico"], AnyCase] = "cilium"
    """A change is refused, since it would replace the cluster."""
    network: ScalewayNetworkArgs = Field(default_factory=ScalewayNetworkArgs)
    pod_cidr: Input[Cidr] | None = None
    """By default 100.64.0.0/15. A change is refused, since it would replace the cluster."""
    service_cidr: Input[Cidr] | None = None
    """By default 10.32.0.0/20. A change is refused, since it would replace the cluster."""
    endpoint: KapsuleEndpointArgs = Field(default_factory=KapsuleEndpointArgs)
    delete_additional_resources: bool = False
    """On destroy, Scaleway also deletes the cluster's volumes with their data, its balancers and its empty network."""
    feature_gates: Input[list[Input[Word]]] | None = None
    admission_plugins: Input[list[Input[Word]]] | None = None
    tags: TagList | None = None
    """A list, or a mapping that becomes `key=value` tags."""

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
