"""Mistakes that only the gates' own process can report, since a destroy runs no program."""

import sys

import pytest

import firstup
from firstup._support import installation
from firstup.gates import lifecycle

GATE = {"format": 1, "kind": "interfaces", "name": "shop-interfaces", "row": "", "condition": {"holds": []}}


def test_a_gate_that_lacks_its_extra_gives_the_install_command_and_can_be_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(firstup.GateError) as caught:
        lifecycle.delete(GATE)
    assert installation.install_advice("aws") in str(caught.value)
    monkeypatch.setenv("FIRSTUP_SKIP_GATES", "shop-interfaces")
    lifecycle.delete(GATE)


@pytest.mark.parametrize(("entry", "is_near"), [("shop-interface", True), ("shop-coredns", False)])
def test_a_near_miss_of_a_gates_name_draws_a_warning(monkeypatch, capsys, entry, is_near):
    monkeypatch.setenv("FIRSTUP_SKIP_GATES", entry)
    lifecycle.delete({**GATE, "kind": "manual-records", "timeout": 1})
    assert (f"shop-interfaces is not skipped: FIRSTUP_SKIP_GATES names {entry}." in capsys.readouterr().err) == is_near
