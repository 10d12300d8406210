"""The description of a Kapsule pool."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, Unpack

from pydantic import Field, model_validator

from firstup.clusters.args import PoolArgs
from firstup.kapsule import offers
from firstup.kapsule.pool_zone import one_zone
from firstup.kapsule.values import KubeletArgs, NodeType
from firstup.scaleway.values import Id, Zone
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.values import AnyCase, Count, TagList

if TYPE_CHECKING:
    from firstup.kapsule.dicts import KapsuleDiskArgsDict, KapsuleNodePoolArgsDict


class KapsuleDiskArgs(Args):
    """The system volume of a Kapsule node. A change replaces the pool. The short form is the size in GB.

    Example:
        ```python
        firstup.KapsuleDiskArgs(size=100, type="sbs_15k")
        ```
    """

    size: Input[Annotated[Count, Field(ge=20, le=10_000)]] | None = None
    """The volume's size in GB. By default Scaleway chooses the size."""
    type: Annotated[Literal["sbs_5k", "sbs_15k", "l_ssd"], AnyCase] | None = None
    """The volume's type. The default depends on the pool's `node_type`. Only node types with local storage, such as
    the DEV1 and GP1 types, take `l_ssd`."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KapsuleDiskArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"size": shorthand}


class KapsuleNodePoolArgs(PoolArgs):
    """A Kapsule node pool, whose nodes are all in one zone.

    With `autoscaled`, which may also be spelled `autoscaling`, Scaleway keeps the number of nodes between `min_size`
    and `max_size`.

    Example:
        ```python
        firstup.KapsuleNodePoolArgs(node_type="PRO2-S", autoscaled=True, min_size=2, max_size=10)
        ```
    """

    synonyms: ClassVar[Mapping[str, str]] = {"autoscaling": "autoscaled"}

    node_type: Input[NodeType] = "PRO2-XXS"
    """The nodes' Scaleway Instance type. A change replaces the pool, and the new pool is Ready before the old one is
    drained."""
    zone: Input[Zone] | None = None
    """The nodes' zone, like `fr-par-1`. The default is the zone in `placement_group_id` or `security_group_id`, or
    else the Scaleway provider's zone, or else the region's first zone."""
    private: bool = False
    """Whether the nodes have no public address. Private nodes start after the network's gateway."""
    autohealing: Input[bool] = True
    """Whether Scaleway restarts, and then replaces, a node that stays NotReady."""
    max_unavailable: Input[Count] = 1
    """How many nodes may be down at once during an upgrade."""
    max_surge: Input[Count] = 0
    """How many extra nodes the pool may have during an upgrade."""
    disk: KapsuleDiskArgs = Field(default_factory=KapsuleDiskArgs)
    """The system volume of each node."""
    kubelet_args: KubeletArgs | None = None
    """Settings of the kubelet, like `maxPods`. Scaleway accepts only the settings that it lists for the cluster's
    version."""
    security_group_id: Input[Id] | None = None
    """The ID of the nodes' security group, which must be in the pool's zone. By default Scaleway chooses the group."""
    placement_group_id: Input[Id] | None = None
    """The ID of a placement group for the nodes, which must be in the pool's zone. A group holds up to 20 nodes."""
    tags: TagList | None = None
    """Scaleway tags for the pool. Give a list, or a map whose entries become `key=value` tags."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KapsuleNodePoolArgsDict]) -> None: ...

    def places(self) -> dict[str, Any]:
        """Every key that may imply a zone."""
        return {key: getattr(self, key) for key in ("zone", "placement_group_id", "security_group_id")}

    @model_validator(mode="after")
    def _fits_its_groups(self) -> Self:
        one_zone(self.places())
        limit = offers.MAX_NODES_IN_PLACEMENT_GROUP
        if self.placement_group_id is not None and (known(self.desired) or 0) > limit:
            raise Invalid(f"holds at most {limit} nodes. Lower the pool's size, or split it.", "placement_group_id")
        return self

    @model_validator(mode="after")
    def _disk_fits_the_node_type(self) -> Self:
        room = offers.local_gigabytes(known(self.node_type) or "") if self.disk.type == "l_ssd" else None
        if room == 0:
            message = "needs local storage, which the pool's `node_type` lacks. Take `sbs_5k`, or a DEV1 or GP1 type."
            raise Invalid(message, "disk", "type")
        if room and (known(self.disk.size) or 0) > room:
            message = f"is more than the {room} GB of local storage in a node. Lower it, or take `type: sbs_5k`."
            raise Invalid(message, "disk", "size")
        return self

    @model_validator(mode="after")
    def _can_be_upgraded(self) -> Self:
        if known(self.max_unavailable) == 0 == known(self.max_surge):
            raise Invalid("is 0, and so is `max_surge`: no node could ever be upgraded. Raise one.", "max_unavailable")
        return self
