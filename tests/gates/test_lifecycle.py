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


def test_an_update_names_only_the_records_that_have_left_and_a_delete_all(capsys):
    old, new = (gate("manual-records", cluster="dns", holds=holds) for holds in (["a.", "b."], ["b.", "c."]))

    def named():
        return [line.split()[-1] for line in capsys.readouterr().err.splitlines()]

    lifecycle.update(old, new)
    assert named() == ["a."]
    lifecycle.delete(new)
    assert named() == ["b.", "c."]
