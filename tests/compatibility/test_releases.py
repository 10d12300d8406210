"""Programs, state, config and baselines of every release work with this code."""

import base64
import json
import pickle
import shutil

import pytest

from firstup.gates.base import GateRun
from firstup.gates.entry import GateProvider
from firstup.gates.kinds import kind_named
from firstup.timeline.model import GATE_TYPE
from firstup_policies.config_files import read_config
from tests.compatibility import surface
from tests.compatibility.record import RELEASES, STACKS
from tests.compatibility.test_stored_inputs import PINS
from tests.policies.recording import report_on

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
each_stack = pytest.mark.parametrize("stack", STACKS)


@each_release
def test_no_public_name_is_gone_and_nothing_more_is_required(release):
    pinned, current = set((release / "surface.txt").read_text().splitlines()), surface.current()
    assert sorted(line for line in pinned - current if not line.startswith("requires")) == []
    demands = [line.removeprefix("requires ") for line in current - pinned if line.startswith("requires")]
    assert [demand for demand in demands if demand.partition(" : ")[0] in pinned] == []


@each_release
def test_its_baseline_still_covers_its_findings(release):
    report = report_on((release / "racy.txt").read_text(), "later", read_config(str(release / "baseline.json")))
    assert (report.findings, [entry.in_baseline for entry in report.suppressed]) == ([], [True])


@each_release
@each_stack
def test_its_stored_gates_load(release, stack):
    resources = json.loads((release / f"{stack}.json").read_text())["deployment"]["resources"]
    gates = [one for one in resources if one["type"] == GATE_TYPE]
    assert gates
    for gate in gates:
        provider = pickle.loads(base64.b64decode(gate["outputs"]["__provider"]))
        assert type(provider) is GateProvider
        kind = kind_named(gate["outputs"]["kind"])
        assert isinstance(kind.load(GateRun(gate["outputs"]["condition"], {})), kind)


@pytest.mark.engine
@pytest.mark.oldest_engine
@each_release
def test_its_state_previews_only_the_pinned_changes(release, sandbox):
    shutil.copytree(release, sandbox.folder, dirs_exist_ok=True)
    run = sandbox.shell(f"""
        for stack in {" ".join(STACKS)}; do
            pulumi stack init $stack
            pulumi stack import --file $stack.json
            pulumi preview --json --show-sames > $stack-plan.json
        done
    """)
    assert run.status == 0, run.output
    for stack in STACKS:
        steps = json.loads((sandbox.folder / f"{stack}-plan.json").read_text())["steps"]
        stored = json.loads((release / f"{stack}.json").read_text())["deployment"]["resources"]
        kept = {step["urn"] for step in steps if step["op"] in ("same", "update", "read")}
        assert [one["urn"] for one in stored if one["urn"] not in kept and "::default" not in one["urn"]] == []
        assert [(step["op"], step["urn"]) for step in steps if "replace" in step["op"] or "delete" in step["op"]] == []
        assert sorted(map(_change, (step for step in steps if step["op"] in ("create", "update")))) == (
            (PINS / f"{stack}-from-{release.name}.txt").read_text().splitlines()
        )


def _change(step):
    """A line like `update Gate::shop-api triggers`, with the inputs that differ."""
    old, new = (_inputs(step, side) for side in ("oldState", "newState"))
    keys = [key for key in sorted({*old, *new}) if old and old.get(key) != new.get(key)]
    _, _, types, name = step["urn"].split("::")
    return " ".join([step["op"], f"{types.rpartition(':')[2]}::{name}", *keys])


def _inputs(step, side):
    inputs = dict(step.get(side, {}).get("inputs", {}))
    return {f"condition.{key}": value for key, value in inputs.pop("condition", {}).items()} | inputs
