"""Refuses the edits that would replace a control plane or its network, or orphan its key.

It is two gates. The guard comes before the resources, and asks to be replaced when a key moves that may not. The
backstop comes after them, so it exists only once there is something to lose. It takes the guard's keys and the
resources' IDs as inputs, and the engine asks it before it deletes any of those for a replacement. It then refuses.
"""

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi

from firstup._pulumi import provider_host as host
from firstup._pulumi.edges import Resources, child_of
from firstup.errors import GateError
from firstup.gates.base import Condition, GateRun, Guard, Props
from firstup.gates.cloud import cloud_named
from firstup.gates.edits import REPLACES_CLUSTER, Edit, Move, edits, is_blank, is_unknown
from firstup.gates.resource import Gate

ANY: tuple[Move, ...] = ("add", "change", "remove")
ALLOW_VARIABLE = "FIRSTUP_ALLOW_DATA_LOSS"
_UNDO = "Undo the edit, or leave out `--replace`."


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
    follows: Collection[str] = ()
    """The earlier values from which it may come to this one, whatever the move."""


class DataLossGuard:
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
            kind=FixedKeysGuard,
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
            kind=BackstopGuard,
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
        **({"follows": list(key.follows)} if key.follows else {}),
    }


# The engine gives a backstop only its old inputs. Where this has no entry for it, as under `--target`, it refuses.
_wanted: dict[str, Props] = {}


class FixedKeysGuard(Guard):
    replaced_by = "refused"

    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """`refused` replaces the guard, for which the engine must first ask the backstop."""
        condition = gate.condition
        keys, is_first_check = condition["keys"], condition["owner"] not in _wanted
        _wanted[condition["owner"]] = condition
        if gate.previous is not None:
            refused = [edit for edit in edits(gate.previous["keys"], keys) if not edit.is_allowed]
            warn_of_accepted(gate, condition["name"], refused)
            return {**condition, "refused": [edit.path for edit in refused]}
        # Release 0.1.0 kept no record, so only the cloud knows what it made. A replaced guard comes here again.
        if is_first_check and gate.access and not is_unknown(gate.access) and not _is_allowed(condition["name"]):
            live = cloud_named(gate.access["lookup"].partition("-")[0], gate.access).live_values(gate)
            found = {path: {"value": value} for path, value in live.items()}
            exact = {path: {**key, "leaves": []} for path, key in keys.items()}
            if refusal := refusal_of(condition["name"], edits(found, exact)):
                raise GateError(refusal)
        return {**condition, "refused": []}


class BackstopGuard(Guard):
    @classmethod
    def diff_refusal(cls, olds: Props, news: Props) -> str | None:
        record = olds["condition"]
        name = record["name"]
        wanted = _wanted.get(record["owner"])
        made = edits(record["keys"], wanted["keys"] if wanted else {})
        if is_blank(news["triggers"]) or (is_blank(news["condition"]) and wanted is None):
            if _is_allowed(name) or _is_a_destroy():
                return None
            causes = [str(edit) for edit in made if edit.move in edit.new["leaves"]]
            return "\n".join([*(causes or [f"This run would {record['loss']}."]), _UNDO, _opt_in(name)])
        if not is_blank(news["condition"]) and news["triggers"][:1] != olds["triggers"][:1]:
            return None  # What the record describes is gone already.
        return refusal_of(name, made)


class StandInBackstop(Guard):
    @classmethod
    def diff_refusal(cls, olds: Props, news: Props) -> str | None:
        """The backstop of a stack that has none yet, for gates that only a replaced control plane takes along."""
        gate = olds["name"]
        # A pool's gate has the pool in its condition, and only the cluster in its access.
        of_cluster = news["access"] if news["kind"] == "kapsule-pool" else news["condition"]
        if not is_blank(of_cluster) or any(gate.startswith(f"{name}-") for name in _allowed_names()) or _is_a_destroy():
            return None
        guards = [guard for guard in _wanted.values() if gate.startswith(f"{guard['name']}-")]
        name = max((guard["name"] for guard in guards), key=len, default=gate.rpartition("-")[0])
        keys = {path: key for guard in guards for path, key in guard["keys"].items() if guard["name"] == name}
        paths = [f"`{path}`" for path, key in sorted(keys.items()) if "change" not in (*key["allows"], *key["ignores"])]
        causes = f" An edit of one of these keys does that: {', '.join(paths)}." if paths else ""
        return "\n".join([f"This run would {REPLACES_CLUSTER}.{causes}", _UNDO, _opt_in(name)])


def _is_a_destroy() -> bool:
    """The engine asks the dependents of a destroy's target just as it asks those of a resource that it replaces."""
    return not (_wanted or host.may_have_program())


def refusal_of(name: str, made: Sequence[Edit]) -> str | None:
    refused = [edit for edit in made if edit.is_ignored or not (edit.is_allowed or _is_allowed(name))]
    loses = not all(edit.is_ignored for edit in refused)
    return "\n".join([*map(str, refused), *(["Undo the edit.", _opt_in(name)] if loses else [])]) or None


def warn_of_accepted(gate: GateRun, name: str, refused: Sequence[Edit]) -> None:
    for edit in refused:
        if _is_allowed(name) and not edit.is_ignored:
            gate.warn(f"{ALLOW_VARIABLE} is set for {name}. {edit}")


def _opt_in(name: str) -> str:
    return f"To accept the loss, run once with {ALLOW_VARIABLE}={name}."


def _allowed_names() -> list[str]:
    return [name for entry in os.environ.get(ALLOW_VARIABLE, "").split(",") if (name := entry.strip())]


def _is_allowed(name: str) -> bool:
    return name in _allowed_names()
