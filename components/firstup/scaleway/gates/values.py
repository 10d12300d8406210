"""Which values of a Scaleway record the provider may be given.

The provider takes a new record's ID from the first record whose value starts with the new one. So 192.0.2.1, added
beside 192.0.2.11, would get that record's ID, and dropping it would delete the wrong one.
"""

from firstup.gates.base import Condition, GateRun, Guard

OF_AN_OUTPUT = "#"
"""Starts the stand-in for a value that comes from an Output, and so could be any."""


class ValuesGuard(Guard):
    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """Adds `direct`, the values that a gate writes in the provider's place. A value never changes its writer."""
        values, before = gate.condition["values"], gate.previous or {}
        # A dropped value outlives a failed run, so none is forgotten.
        seen = {*before.get("seen", ()), *before.get("values", ())}

        def is_direct(value: str) -> bool:
            if value in before.get("values", ()):
                return value in before.get("direct", ())
            return any(_may_start(value, other) for other in seen)

        return {"values": values, "direct": list(filter(is_direct, values)), "seen": sorted({*seen, *values})}


def _may_start(value: str, other: str) -> bool:
    return OF_AN_OUTPUT in (value[0], other[0]) or (other != value and other.startswith(value))
