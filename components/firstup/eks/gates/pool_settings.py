"""Remembers the keys of a pool whose last value the provider would keep once they are removed."""

from firstup.clusters.sizes import removed_keys
from firstup.gates.base import Condition, GateRun, Guard


class PoolSettingsGuard(Guard):
    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """The condition with `renewals`, which counts the edits that removed a key of `given`.

        Only a new group loses such a key. Node repair can be turned off in place instead, so `setsRepair` stays.
        """
        before = gate.previous or {}
        renewals = before.get("renewals", 0) + bool(removed_keys(before, gate.condition))
        return {**({"setsRepair": True} if before.get("setsRepair") else {}), **gate.condition, "renewals": renewals}
