"""Refuses the edits that would replace a control plane or its network, or orphan its key.

It is two gates. The guard comes before the resources, and asks to be replaced when a key moves that may not. The
backstop comes after them, so it exists only once there is something to lose. It takes the guard's keys and the
resources' IDs as inputs, and the engine asks it before it deletes any of those for a replacement. It then refuses.
"""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi

from firstup.edges import Resources, child_of
from firstup.gates import host
from firstup.gates.resource import Gate
from firstup.gates.status.guard import REPLACES_CLUSTER, Move

ANY: tuple[Move, ...] = ("add", "change", "remove")


@dataclass(frozen=True)
class Fixed:
    """A key whose every move is refused, unless it is listed here. Appending to a list or raising a number is `add`."""

    value: Any
    """An input, in one spelling for each meaning. None if the key is left out."""
    loss: str = ""
    """Follows "Changing the key would". By default the guard's."""
    default: Any = None
    """What leaving the key out means, if that is known."""
    allows: Collection[Move] = ()
    """Moves that are made in place."""
    leaves: Collection[Move] = ()
    """Moves of which only the provider can tell. If it plans a replacement, the backstop names this key."""
    ignores: Mapping[Move, str] = field(default_factory=dict)
    """Moves that the cloud would not follow, each with the reason and the fix. No opt-in lets them through."""


class Guard:
    """Make it first, give `holding()` to the resources, then call `arm`. `FIRSTUP_ALLOW_DATA_LOSS=name` opts in."""

    def __init__(
        self,
        name: str,
        parent: pulumi.Resource,
        keys: Mapping[str, Fixed],
        *,
        part: str = "control-plane",
        loss: str = REPLACES_CLUSTER,
        lookup: pulumi.Input[Mapping[str, Any]] | None = None,
    ) -> None:
        """`lookup` says where the cloud shows the keys' values, for a stack that has no record of them."""
        host.announce_program()
        self._prefix = f"{name}-{part}"
        self.held: list[pulumi.CustomResource] = []
        """Those made with `holding()`. When the first has another ID, the record starts anew."""
        self.backstop: Gate | None = None
        # As a bare future: the Output would make the gate depend on its own parent.
        owner = asyncio.ensure_future(parent.urn.future())
        self.gate = Gate(
            f"{self._prefix}-guard",
            kind="guard",
            condition={"name": name, "owner": owner, "loss": loss, "keys": stored_keys(keys, loss)},
            access=lookup,
            opts=pulumi.ResourceOptions(parent=parent, delete_before_replace=True),
        )

    def holding(self, opts: pulumi.ResourceOptions) -> pulumi.ResourceOptions:
        """For a resource that must not be replaced. Only a replacement that deletes first is put to the backstop."""
        return pulumi.ResourceOptions.merge(
            opts, pulumi.ResourceOptions(depends_on=[self.gate], delete_before_replace=True)
        )

    def arm(self, parent: pulumi.Resource, held: Sequence[pulumi.CustomResource] = (), after: Resources = ()) -> Gate:
        """The keys are fixed once what is held, and `after`, exist."""
        self.backstop = Gate(
            f"{self._prefix}-backstop",
            kind="guard-backstop",
            # From the guard, which is then the only resource that this input depends on.
            condition=vars(self.gate)["condition"],
            triggers=[resource.id for resource in (*held, *self.held)],
            opts=child_of(parent, *after),
        )
        return self.backstop


def stored_keys(keys: Mapping[str, Fixed], loss: str) -> dict[str, Any]:
    return {path: _stored(key, loss) for path, key in keys.items()}


def _stored(key: Fixed, loss: str) -> dict[str, Any]:
    return {
        "value": key.value,
        "default": key.default,
        # The gates' process is never told which values are secret.
        "secret": asyncio.ensure_future(pulumi.Output.from_input([key.value, key.default]).is_secret()),
        "loss": key.loss or loss,
        "allows": list(key.allows),
        "leaves": list(key.leaves),
        "ignores": dict(key.ignores),
    }
