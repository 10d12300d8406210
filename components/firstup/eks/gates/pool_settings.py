"""Remembers the keys of a pool whose last value the provider would keep once they are removed."""

from firstup.clusters.sizes import removed_keys
from firstup.gates.base import Condition, GateRun, Guard
from firstup.gates.edits import is_unknown


class PoolSettingsGuard(Guard):
    @classmethod
    def refusal(cls, old: Condition, new: Condition) -> str | None:
        """A group that keeps its name would have to be deleted before its replacement is made."""
        if "fixed" not in new:
            return None
        if "fixed" not in old:
            return "this pool has a node group already, so it cannot adopt one. Give the adopted pool another name."
        changed = [
            key for key, value in new["fixed"].items() if not is_unknown(value) and value != old["fixed"].get(key)
        ]
        if keys := [*changed, *removed_keys(old, new)]:
            return (
                f"this edit of `{keys[0]}` needs a new node group. Remove the pool's `adopt` too: firstup then creates "
                "the new group, and drains and deletes the adopted one."
            )
        return None

    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """The condition with `renewals`, which counts the edits that removed a key of `given`.

        Only a new group loses such a key. Node repair can be turned off in place instead, so `setsRepair` stays.
        """
        before = gate.previous or {}
        renewals = before.get("renewals", 0) + bool(removed_keys(before, gate.condition))
        return {**({"setsRepair": True} if before.get("setsRepair") else {}), **gate.condition, "renewals": renewals}
