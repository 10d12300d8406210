"""The parts of a cluster's and a pool's description that do not depend on the cloud."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self, Unpack

import pulumi
from pydantic import AfterValidator, Field, model_validator

from firstup.addons.args import AddonArgs, AddonName, Owner
from firstup.addons.catalog import AddonSupport
from firstup.addons.node_source import NodeSource
from firstup.addons.plan import PlannedAddon, plan
from firstup.spec import Args, Input, Invalid, known, nearest
from firstup.spec.scheduling import Labels, TaintArgs
from firstup.spec.values import AnyCase, Count, Duration

if TYPE_CHECKING:
    from firstup.clusters.dicts import TeardownArgsDict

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
    """The number of nodes. With `autoscaled`, it is only the number that the pool starts with. The default is
    `min_size` if that is set, and otherwise 2 or a lower `max_size`."""
    min_size: Input[PoolSize] | None = None
    """The fewest nodes that the pool may have. The default is `size`."""
    max_size: Input[PoolSize] | None = None
    """The most nodes that the pool may have. The default is `size`. An `autoscaled` pool requires this key."""
    autoscaled: bool = False
    """Whether an autoscaler decides the number of nodes once the pool exists."""
    labels: Labels = Field(default_factory=dict)
    """The Kubernetes labels of the pool's nodes."""
    taints: Annotated[list[TaintArgs], Field(max_length=_MAX_TAINTS)] = Field(default_factory=list)
    """The Kubernetes taints of the pool's nodes."""
    timeout: Duration | None = None
    """How long each of the pool's gates waits before it fails. The default is the cluster's `gate_timeout`."""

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
        is_empty = known(self.desired) == 0
        return NodeSource(name, taints, known(self.labels), is_empty=is_empty, size=known(self.awaited))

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
    """What `pulumi destroy` does about load balancers and nodes that belong to objects from outside the stack.

    Example:
        ```python
        firstup.TeardownArgs(delete_outside_objects=True, timeout="20m")
        ```
    """

    delete_outside_objects: bool = False
    """Whether a destroy deletes the Kubernetes objects from outside the stack that hold load balancers or nodes, and
    stops controllers from creating new ones. Set it for throw-away clusters."""
    timeout: Duration | None = None
    """How long the teardown gate waits for those load balancers and nodes to go. The default is the cluster's
    `gate_timeout`."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[TeardownArgsDict]) -> None: ...


class ClusterArgs(Args):
    addons: Annotated[dict[AddonName, AddonArgs], Field(max_length=_MAX_ADDONS)] = Field(default_factory=dict)
    """The cluster's add-ons, by name. An add-on that firstup knows needs no settings: `cert-manager: {}`."""
    addon_owner: Annotated[Owner, AnyCase] = "firstup"
    """The owner of every add-on that has no `owner` key of its own."""
    annotations: Annotated[dict[str, Any], AfterValidator(_only_skip_annotations)] = Field(default_factory=dict)
    """The Cluster API annotations `controlplane.cluster.x-k8s.io/skip-coredns` and
    `controlplane.cluster.x-k8s.io/skip-kube-proxy`. Each one gives that add-on the owner `bootstrap`, whatever its
    value."""
    gate_timeout: Duration | None = None
    """How long each gate waits before it fails. The default is 10 minutes for most gates, 20 minutes for a DNS name,
    and 30 minutes for setting up a kubeadm node."""
    deletion_protection: Input[bool] = False
    """Whether `pulumi destroy` fails before it deletes any part of the cluster."""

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
