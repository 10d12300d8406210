"""The parts of a cluster's and a pool's description that do not depend on the cloud."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import pulumi
from pydantic import AfterValidator, Field, model_validator

from firstup.addons.args import AddonArgs, AddonName, Owner
from firstup.addons.catalog import AddonSupport
from firstup.addons.placement import NodeSource
from firstup.addons.plan import PlannedAddon, plan
from firstup.spec import Args, Input, Invalid, known, nearest
from firstup.spec.scheduling import Labels, TaintArgs
from firstup.spec.values import AnyCase, Count, Duration

MAX_POOLS = 100
_MAX_ADDONS = 200
_MAX_TAINTS = 50
MAX_NODES = 5000  # what Kubernetes supports
NEEDS_THE_API = "needs the Kubernetes API, which `endpoint.reachable` rules out. Make it `owner: external`."
_DEFAULT_SIZE = 2
_SKIP_ANNOTATIONS = {f"controlplane.cluster.x-k8s.io/skip-{name}": name for name in ("coredns", "kube-proxy")}

PoolSize = Annotated[Count, Field(le=MAX_NODES)]


def _only_skip_annotations(given: dict[str, Any]) -> dict[str, Any]:
    for key in given.keys() - _SKIP_ANNOTATIONS.keys():
        raise Invalid(f"unknown key. Did you mean `{nearest(key, _SKIP_ANNOTATIONS, likeness=0)}`?", key)
    return given


class PoolArgs(Args):
    """A pool has `size` nodes. With `autoscaled`, that is only where it starts."""

    size: Input[PoolSize] | None = None
    """By default `min_size`, or 2."""
    min_size: Input[PoolSize] | None = None
    """By default `size`."""
    max_size: Input[PoolSize] | None = None
    """By default `size`."""
    autoscaled: bool = False
    """Leave the number of nodes to an autoscaler once the pool exists."""
    labels: Labels = Field(default_factory=dict)
    """Kubernetes labels of the nodes."""
    taints: Annotated[list[TaintArgs], Field(max_length=_MAX_TAINTS)] = Field(default_factory=list)
    """Kubernetes taints of the nodes."""
    timeout: Duration | None = None
    """The deadline of this pool's gates."""

    @property
    def desired(self) -> Input[int]:
        if self.size is not None:
            return self.size
        if self.min_size is not None:
            return self.min_size
        if isinstance(self.max_size, pulumi.Output):
            return self.max_size.apply(lambda most: min(_DEFAULT_SIZE, most))
        return min(_DEFAULT_SIZE, known(self.max_size or _DEFAULT_SIZE) or _DEFAULT_SIZE)

    @property
    def least(self) -> Input[int]:
        return self.desired if self.min_size is None else self.min_size

    @property
    def most(self) -> Input[int]:
        return self.desired if self.max_size is None else self.max_size

    @property
    def awaited(self) -> Input[int]:
        """The nodes that the pool's gate can count on, whatever an autoscaler has done since."""
        return self.least if self.autoscaled else self.desired

    def as_node_source(self, name: str) -> NodeSource:
        taints = [taint.as_kubernetes() for taint in self.taints]
        return NodeSource(name, taints, known(self.labels), is_empty=known(self.desired) == 0)

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        size, least, most = known(self.desired), known(self.least), known(self.most)
        if self.autoscaled and self.max_size is None:
            raise Invalid("is required with `autoscaled`. Say how far the pool may grow.", "max_size")
        if size is not None and least is not None and least > size:
            raise Invalid(f"is {least}, above `size` ({size}). Lower it, or raise `size`.", "min_size")
        if size is not None and most is not None and most < size:
            raise Invalid(f"is {most}, below the pool's size ({size}). Raise it, or lower the size.", "max_size")
        return self


class TeardownArgs(Args):
    """What a destroy does about load balancers and nodes that objects from outside the stack hold."""

    delete_outside_objects: bool = False
    """Delete them, and stop controllers from making new ones. For throw-away clusters."""
    timeout: Duration | None = None
    """The deadline of the teardown gate."""


class ClusterArgs(Args):
    addons: Annotated[dict[AddonName, AddonArgs], Field(max_length=_MAX_ADDONS)] = Field(default_factory=dict)
    """By name. A well-known one needs no settings: `cert-manager: {}`."""
    addon_owner: Annotated[Owner, AnyCase] = "firstup"
    """The owner of every add-on that names none."""
    annotations: Annotated[dict[str, Any], AfterValidator(_only_skip_annotations)] = Field(default_factory=dict)
    """Cluster API's `controlplane.cluster.x-k8s.io/skip-coredns` and `skip-kube-proxy`, which mean `bootstrap`."""
    gate_timeout: Duration | None = None
    """The deadline of each gate; 10m by default."""
    deletion_protection: Input[bool] = False
    """A destroy fails before anything of the cluster goes."""

    def addon_support(self) -> AddonSupport:
        return AddonSupport()

    def node_sources(self) -> Sequence[NodeSource]:
        raise NotImplementedError

    def plan(self) -> list[PlannedAddon]:
        # As in Cluster API, the key's presence counts, whatever its value.
        handed_over = [_SKIP_ANNOTATIONS[key] for key in self.annotations]
        return plan(
            self.addons,
            self.addon_support(),
            self.node_sources(),
            default_owner=self.addon_owner,
            handed_over=handed_over,
        )

    @model_validator(mode="after")
    def _addons_can_be_ordered(self) -> Self:
        self.plan()
        return self
