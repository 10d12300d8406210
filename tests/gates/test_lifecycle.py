"""When a stored gate runs again."""

import pytest

from firstup.gates import lifecycle


def gate(kind, **condition):
    return {
        "format": lifecycle.FORMAT,
        "kind": kind,
        "name": "shop",
        "row": "urn",
        "timeout": 1,
        "condition": condition,
    }


@pytest.mark.parametrize(
    ("condition", "is_due"),
    [({"cluster": "a", "notes": {"seen": True}}, False), ({"cluster": "a"}, False), ({"cluster": "b"}, True)],
)
def test_what_a_check_remembers_is_no_reason_to_run_a_gate_again(condition, is_due):
    assert lifecycle.is_due(gate("api", cluster="a", notes={"seen": False}), gate("api", **condition)) == is_due
