"""The demo's script and output, with scripts in place of Pulumi and kubectl. tests/stacks runs it in the sandbox."""

import json
import os
import subprocess

import pytest
from typer.testing import CliRunner

from firstup.cli import demo
from firstup.cli.demo_progress import EngineRun
from tests.timeline.logs import CLUSTER, EDGES, ORIGIN, urn

PULUMI = """#!/bin/sh
case "$*" in
    "stack export") cat "$FAKES/state.json" ;;
    up*|destroy*) echo "the engine's log"; cat "$FAKES/events.jsonl" > "$1.jsonl" ;;
esac
[ "$1" != "$FAILING" ] || { echo "error: it broke" >&2; exit 3; }
"""
KUBECTL = """#!/bin/sh
[ "$FAILING" != kubectl ] || { echo "error: it broke" >&2; exit 3; }
case "$*" in
    *nodes) printf 'NAME STATUS\\nnode-a Ready\\n' ;;
    *) printf 'NAMESPACE NAME READY STATUS\\nweb pod-a 1/1 Running\\nweb pod-b 0/1 Pending\\n' ;;
esac
"""


def said(severity, message, name):
    return {"timestamp": ORIGIN + 600, "diagnosticEvent": {"severity": severity, "message": message, "urn": urn(name)}}


WAITING = [*CLUSTER[:6], said("info", "waiting: no nodes", "gate")]
WHOLE = [*WAITING, CLUSTER[6], {"timestamp": ORIGIN + 700, "summaryEvent": {"resourceChanges": {"create": 3}}}]


def as_lines(events):
    return "".join(f"{json.dumps(event)}\n" for event in events)


@pytest.fixture
def run_demo(tmp_path, monkeypatch):
    for name, script in (("pulumi", PULUMI), ("kubectl", KUBECTL)):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    (tmp_path / "state.json").write_text(json.dumps(EDGES))

    def run(*options, failing="", events=WHOLE):
        (tmp_path / "events.jsonl").write_text(as_lines(events))
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "FAKES": str(tmp_path), "FAILING": failing}

        def outside_the_sandbox(command, *, journal, cwd, **_):
            journal.touch()
            done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
            print(done.stdout + done.stderr, end="")
            return done.returncode

        monkeypatch.setattr(demo, "run_in_sandbox", outside_the_sandbox)
        return CliRunner().invoke(demo.app, options)

    return run


def test_it_shows_counts_and_what_a_gate_waited_for_in_place_of_the_log(run_demo):
    result = run_demo()
    assert result.exit_code == 0, result.output
    for words in ("up: 3 resources created in 11m40s, and done", "1 Running, 1 Pending", "gate, 1m30s: no nodes"):
        assert words in result.output
    assert "the engine's log" not in result.output
    assert "pod-a" not in result.output


def test_verbose_shows_the_engines_log_and_every_pod(run_demo):
    result = run_demo("--verbose")
    assert (result.exit_code, result.output.count("the engine's log")) == (0, 2)
    assert "pod-a" in result.output


@pytest.mark.parametrize("options", [[], ["--verbose"]])
@pytest.mark.parametrize("failing", ["stack", "up", "kubectl", "destroy"])
def test_a_command_that_fails_shows_its_cause_once(run_demo, failing, options):
    result = run_demo(*options, failing=failing)
    assert (result.exit_code, result.output.count("it broke")) == (3, 1), result.output
    assert "What to notice" not in result.output


def test_a_resource_that_fails_is_named_with_its_error(run_demo):
    result = run_demo(failing="up", events=[*WAITING, said("error", "quota exceeded", "nat"), WHOLE[-1]])
    assert "2 resources created in 11m40s, then failed" in result.output
    assert "pulumi up: nat: quota exceeded" in result.output


def test_a_log_is_followed_past_a_line_that_is_half_written(tmp_path):
    log, text = tmp_path / "up.jsonl", as_lines(WAITING)
    run = EngineRun("up", log)
    log.write_text(text[:-10])
    run.read()
    assert run.rows() == ["gate (Gate)"]
    log.write_text(text)
    run.read()
    assert run.rows() == ["gate (Gate): no nodes"]
