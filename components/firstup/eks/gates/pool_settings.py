"""Counts the edits that removed a key whose last value the provider would keep."""

from firstup.clusters.sizes import removed_keys
from firstup.gates.base import Condition, GateRun, Guard


class PoolSettingsGuard(Guard):
    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """The condition with `renewals`, which counts the edits that removed a key of `given`."""
        before = gate.previous or {}
        return {**gate.condition, "renewals": before.get("renewals", 0) + bool(removed_keys(before, gate.condition))}
