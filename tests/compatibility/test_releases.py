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
from tests.compatibility.record import RELEASES
from tests.compatibility.test_stored_inputs import PINS
from tests.policies.recording import report_on
from tests.support.tools import needs_real_plugin

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
FIRST, *LATER = sorted(file.parent for file in RELEASES.rglob("Pulumi.yaml"))


def name_of(path):
    return "-".join(path.relative_to(RELEASES).parts)


def stacks_of(project):
    return sorted(file.name.split(".")[1] for file in project.glob("Pulumi.*.yaml"))


def stored_resources(state):
    return json.loads(state.read_text())["deployment"]["resources"]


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


@pytest.mark.parametrize(
    "state", [project / f"{stack}.json" for project in (FIRST, *LATER) for stack in stacks_of(project)], ids=name_of
)
def test_its_stored_gates_load(state):
    gates = [one for one in stored_resources(state) if one["type"] == GATE_TYPE]
    assert gates
    for gate in gates:
        provider = pickle.loads(base64.b64decode(gate["outputs"]["__provider"]))
        assert type(provider) is GateProvider
        kind = kind_named(gate["outputs"]["kind"])
        assert isinstance(kind.load(GateRun(gate["outputs"]["condition"], {})), kind)


# The real Kubernetes plugin wrote the later states, with defaults that the stand-in would see as changes.
@pytest.mark.parametrize(
    "project",
    [
        pytest.param(FIRST, marks=pytest.mark.oldest_engine),
        *(pytest.param(project, marks=needs_real_plugin) for project in LATER),
    ],
    ids=name_of,
)
@pytest.mark.engine
def test_its_state_previews_only_the_pinned_changes(project, sandbox):
    shutil.copytree(project, sandbox.folder, dirs_exist_ok=True)
    run = sandbox.shell(f"""
        for stack in {" ".join(stacks_of(project))}; do
            pulumi stack init $stack
            pulumi stack import --file $stack.json
            pulumi preview --json --show-sames > $stack-plan.json
        done
    """)
    assert run.status == 0, run.output
    for stack in stacks_of(project):
        steps = json.loads((sandbox.folder / f"{stack}-plan.json").read_text())["steps"]
        stored = stored_resources(project / f"{stack}.json")
        kept = {step["urn"] for step in steps if step["op"] in ("same", "update", "read")}
        assert [one["urn"] for one in stored if one["urn"] not in kept and "::default" not in one["urn"]] == []
        assert [(step["op"], step["urn"]) for step in steps if "replace" in step["op"] or "delete" in step["op"]] == []
        pin = PINS / f"{stack}-from-{name_of(project)}.txt"
        changes = sorted(map(_change, (step for step in steps if step["op"] in ("create", "update"))))
        assert changes == (pin.read_text().splitlines() if pin.exists() else [])


def _change(step):
    """A line like `update Gate::shop-api triggers`, with the inputs that differ."""
    old, new = (_inputs(step, side) for side in ("oldState", "newState"))
    keys = [key for key in sorted({*old, *new}) if old and old.get(key) != new.get(key)]
    _, _, types, name = step["urn"].split("::")
    return " ".join([step["op"], f"{types.rpartition(':')[2]}::{name}", *keys])


def _inputs(step, side):
    inputs = dict(step.get(side, {}).get("inputs", {}))
    return {f"condition.{key}": value for key, value in inputs.pop("condition", {}).items()} | inputs
