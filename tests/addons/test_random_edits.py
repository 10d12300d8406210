"""After any run, the cluster holds what the preview said. FIRSTUP_TEST_SEEDS, like `1 2 3`, runs other seeds."""

import dataclasses
import json
import os
from pathlib import Path

import pytest

from tests.addons.model import Model
from tests.support.charts import write_chart
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import attempt, shell
from tests.support.stack import Stack
from tests.support.tools import needs_current_engine

# Pulumi 3.125 can damage its own state when `--target` leaves out a resource that has an alias.
pytestmark = [pytest.mark.engine, pytest.mark.long, needs_current_engine]

_STEPS = 4
# 4 leaves a renamed chart out of its targets, and 16 fails a move under `--continue-on-error`.
_SEEDS = [int(seed) for seed in os.environ.get("FIRSTUP_TEST_SEEDS", "4 16").split()]
_ADDON = "firstup:index:Addon"


def held(stack):
    """The ID of each ConfigMap, by its name."""
    listed = json.loads(shell("kubectl", "get", "configmaps", f"--namespace={stack.name}", "--output=json"))
    found = {item["metadata"]["name"]: item["metadata"]["uid"] for item in listed["items"]}
    found.pop("kube-root-ca.crt", None)
    return found


def previewed(stack, verb, flags):
    """Whether the preview passed, and the ConfigMaps that it says will be made and deleted."""
    command = ["preview"] if verb == "up" else ["destroy", "--preview-only"]
    done = attempt("pulumi", *command, "--json", "--stack", stack.name, *flags)
    assert "{" in done.stdout, done.stdout
    plan, _ = json.JSONDecoder().raw_decode(done.stdout[done.stdout.index("{") :])
    made, deleted = set(), set()
    for step in plan.get("steps", []):
        state = step.get("oldState") if step["op"].startswith("delete") else step.get("newState")
        if state and state["type"].startswith("kubernetes:"):
            name = state["inputs"]["name"] if state["type"].endswith("Release") else step["urn"].rpartition("-")[2]
            if step["op"].startswith("create"):
                made.add(name)
            if step["op"].startswith("delete") and not state.get("retainOnDelete"):
                deleted.add(name)
    return done.returncode == 0, made, deleted


def run_and_check(stack, model, verb, flags=(), failing=None):
    """Gives whether the preview passed. The run is made even if not, as `--skip-preview` would."""
    addons = {name: dataclasses.asdict(addon) for name, addon in model.addons.items()}
    Path("plan.json").write_text(json.dumps({"addons": addons, "failing": failing}))
    model.start_run()
    before = held(stack)
    is_accepted, made, deleted = previewed(stack, verb, [flag for flag in flags if flag != "--continue-on-error"])
    done = attempt("pulumi", verb, "--yes", "--skip-preview", "--stack", stack.name, *flags)
    after = held(stack)
    lost = {name for name, uid in before.items() if after.get(name) != uid}

    print(f"accepted: {is_accepted}, made: {made}, deleted: {deleted}, lost: {lost}\n{done.stdout}", flush=True)
    assert "Traceback" not in done.stdout
    assert "integrity" not in done.stdout
    assert not lost & model.kept
    assert verb == "destroy" or not lost & model.declared(), "what stays declared survives"
    if is_accepted:
        assert lost <= deleted
        assert after.keys() - before.keys() <= made
    if is_accepted and not failing:
        assert done.returncode == 0
        assert after.keys() == (before.keys() - deleted) | made
    if done.returncode == 0 and not any(flag.startswith("--target") for flag in flags):
        wanted = model.declared(lambda addon: addon.owner == "firstup") if verb == "up" else set()
        assert wanted <= after.keys() <= wanted | model.maybe_kept
        model.finish_whole_run()
    return is_accepted


def some_targets(stack, model):
    """Add-ons, old or new, with all that is in them; or single resources."""
    stored = [one["urn"] for one in stack.resources()]
    if model.random.random() < 0.5:
        names = sorted({*model.addons, *(urn.rpartition("::")[2] for urn in stored if f"{_ADDON}::" in urn)})
        chosen = model.random.sample(names, min(2, len(names)))
        return [f"--target=**{_ADDON}**::{name}{rest}" for name in chosen for rest in ("", "-*")]
    urns = sorted(urn for urn in stored if f"{_ADDON}$" in urn)
    return [f"--target={urn}" for urn in model.random.sample(urns, min(3, len(urns)))]


def edit_at_random(seeds):
    os.environ["KUBECONFIG"] = str(start_bare_cluster())
    write_chart("chart", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "{{ .Release.Name }}"}})
    for seed in seeds:
        stack, model = Stack(f"seed{seed}"), Model(seed)
        shell("kubectl", "create", "namespace", stack.name)
        assert run_and_check(stack, model, "up")
        for step in range(_STEPS):
            edits, luck, flags, failing = model.edit(), model.random.random(), [], None
            if luck < 0.2:
                flags = some_targets(stack, model)
            elif luck < 0.45:
                failing = model.random.choice(sorted(model.addons))
                flags = model.random.choice([[], ["--continue-on-error"]])
                # The engine would damage its state, in any program: see "Faults of the engine" in the manual.
                flags = [] if model.has_undone_alias else flags
            print(f"## seed {seed}, step {step}: {edits} {flags}, failing: {failing}", flush=True)
            if not run_and_check(stack, model, "up", flags, failing) or (failing and model.random.random() < 0.5):
                print("## reverted", flush=True)
                model.revert()
        run_and_check(stack, model, "destroy")
        print(f"## seed {seed} passed", flush=True)


@pytest.mark.release
def test_the_cluster_holds_what_the_previews_said(sandbox):
    sandbox.project(Path(__file__).with_name("program.py"))
    run = sandbox.call(edit_at_random, _SEEDS)
    assert run.status == 0, run.output
    assert f"## seed {_SEEDS[-1]} passed" in run.output
