"""The description of a Kapsule pool."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from firstup.clusters.args import PoolArgs
from firstup.scaleway.values import Id, Zone
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.values import AnyCase, Count, TagList, TextMap, matching

NodeType = Annotated[str, matching(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)+", "an Instance type, like PRO2-XXS")]


class KapsuleDiskArgs(Args):
    """A node's system volume. A change replaces the pool. Short form: its size in GB."""

    size: Input[Annotated[Count, Field(ge=20, le=10_000)]] | None = None
    """In GB."""
    type: Annotated[Literal["sbs_5k", "sbs_15k", "l_ssd"], AnyCase] | None = None
    """By default the node type's."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"size": shorthand}


class KapsuleNodePoolArgs(PoolArgs):
    """A pool in one zone. With `autoscaled` (or `autoscaling`), Scaleway keeps it from `min_size` to `max_size`."""

    synonyms: ClassVar[Mapping[str, str]] = {"autoscaling": "autoscaled"}

    node_type: Input[NodeType] = "PRO2-XXS"
    """A change replaces the pool: the new one is Ready before the old one is drained."""
    zone: Input[Zone] | None = None
    """By default the provider's, or the region's first."""
    private: bool = False
    """Give the nodes no public address. They start after the network's gateway."""
    autohealing: Input[bool] = True
    """Scaleway restarts, and then replaces, a node that stays NotReady."""
    max_unavailable: Input[Count] = 1
    """Nodes that may be down at once during an upgrade."""
    max_surge: Input[Count] = 0
    """Extra nodes during an upgrade."""
    disk: KapsuleDiskArgs = Field(default_factory=KapsuleDiskArgs)
    kubelet_args: TextMap | None = None
    """Those that Scaleway lists for the cluster's version."""
    security_group_id: Input[Id] | None = None
    placement_group_id: Input[Id] | None = None
    tags: TagList | None = None
    """A list, or a mapping that becomes `key=value` tags."""

    @model_validator(mode="after")
    def _can_be_upgraded(self) -> Self:
        if known(self.max_unavailable) == 0 == known(self.max_surge):
            raise Invalid("is 0, and so is `max_surge`: no node could ever be upgraded. Raise one.", "max_unavailable")
        return self
