"""What needs no engine."""

import ast
import asyncio
import base64
import pickle
import re
import subprocess
import sys
import traceback
from pathlib import Path

import pytest
import yaml
from pydantic import SecretStr

import firstup
from firstup import automation, timeline
from firstup._support.status import Failed, Waiting
from firstup.automation import AsyncStack, Diagnostic, Stack
from firstup.automation.failures import failure
from firstup.automation.state import State
from firstup.automation.workspace import Workspace
from firstup.gates.entry import GateProvider
from firstup.gates.loop import Outcome
from firstup.gates.resource import PICKLED_PROVIDER
from tests.automation.clouds import KAPSULE
from tests.timeline.logs import urn


@pytest.fixture(autouse=True)
def no_pulumi(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def fake_pulumi(folder, script):
    (folder / "pulumi").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "pulumi").chmod(0o755)


def test_the_public_names_are_pinned():
    events = ["Diagnostic", "Event", "GateWaiting", "StepEnded", "StepStarted"]
    assert automation.__all__ == sorted(["AsyncStack", "Finding", "Result", "Stack", *events])
    assert timeline.__all__ == ["Step", "Timeline", "from_events", "to_html", "to_text"]


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({"name": "feature branch"}, "name"),
        ({"name": "../dev"}, "name"),
        ({"name": 42}, "name"),
        ({"project": ""}, "project"),
        ({"program": "cluster.yaml"}, "program"),
        ({"program": None}, "program"),
        ({"program": KAPSULE | {"kind": "kapsul"}}, "cluster.kind"),
        ({"parallel": 0}, "parallel"),
        ({"env": {"PORT": 80}}, "env.PORT"),
        ({"config": {"login": {"password": SecretStr("hunter2")}}}, "config.login"),
        ({"policy": {"addon-before-node": "disabled"}}, "policy"),
    ],
)
def test_bad_input_is_refused_before_the_engine_starts(arguments, path):
    with pytest.raises(firstup.ConfigError) as refused:
        Stack(**{"name": "dev", "program": KAPSULE, "project": "test", **arguments}).up()
    assert [problem.path for problem in refused.value.problems] == [path]


@pytest.mark.parametrize(
    ("operation", "option"),
    [
        ("up", {"target": urn("net")}),
        ("up", {"target": []}),
        ("preview", {"policy_packs": Path("pack")}),
        ("refresh", {"target": ()}),
    ],
)
def test_a_bad_option_is_refused_before_the_engine_starts(operation, option):
    with pytest.raises(firstup.ConfigError) as refused:
        getattr(Stack("dev", lambda: None, project="test"), operation)(**option)
    assert [problem.path for problem in refused.value.problems] == list(option)


def test_a_missing_cli_is_an_engine_error():
    with pytest.raises(firstup.EngineError, match="Install the Pulumi CLI"):
        Stack("dev", project="test").destroy()


def test_a_stacks_repr_holds_no_setting():
    stack = Stack("dev", {"kubeconfig": "a"}, project="test", env={"KEY": "b"}, backend="postgres://me:c@db")
    assert repr(stack) == "Stack(name='dev', project='test')"


def as_the_engine_reports(error, resource):
    return Diagnostic("error", "".join(traceback.format_exception_only(error)).strip(), urn(resource))


@pytest.mark.parametrize(
    "outcome",
    [
        Outcome(Waiting("it said: no", "A cause.", "A cure."), 630),
        Outcome(Waiting("it said: no"), 5, was_cancelled=True),
        Outcome(Failed("it said: no", "A cause.", "A cure."), 0),
    ],
)
def test_a_gates_failure_is_read_back_from_its_text(outcome):
    text = outcome.explain("a: gate")
    said = [as_the_engine_reports(firstup.GateError(text), "a: gate"), Diagnostic("error", "update failed")]
    error = failure("dev", "", said)
    assert (type(error), error.gate, error.observation, str(error)) == (
        firstup.GateError,
        "a: gate",
        "it said: no",
        text,
    )


def test_a_gate_that_refuses_while_another_resource_is_planned_is_named(monkeypatch):
    monkeypatch.setattr(sys, "tracebacklimit", 1000, raising=False)  # A gate that fails sets it to 0.
    stored = {"name": "shop-backstop", "kind": "not-invented-yet", "format": 1, "condition": {}}
    with pytest.raises(firstup.GateError) as refused:
        GateProvider().diff("id", stored, stored)
    error = failure("dev", "", [as_the_engine_reports(refused.value, "net")])
    assert (type(error), error.gate, str(error)) == (firstup.GateError, "shop-backstop", str(refused.value))
    assert "newer firstup" in error.observation


def test_a_providers_failure_names_its_resource_and_outranks_a_later_gate():
    said = [Diagnostic("error", "quota", urn("net")), Diagnostic("error", "GateError: gate: failed: x.", urn("gate"))]
    error = failure("dev", "", said)
    assert (type(error), error.urns[0]) == (firstup.EngineError, urn("net"))
    assert str(error) == "dev: net: quota\ngate: failed: x."


def test_a_stack_keeps_the_secrets_provider_that_its_state_names(tmp_path):
    provider = {"type": "cloud", "state": {"url": "awskms://alias/state", "encryptedkey": "a2V5"}}
    stack = Stack("acme/test/dev", project="test", config={"version": "1.30"}, secrets_provider="passphrase")
    fake_pulumi(tmp_path, "echo v3.125.0")
    Workspace(stack, str(tmp_path)).prepare(State({"deployment": {"secrets_providers": provider}}))
    assert yaml.safe_load((tmp_path / "Pulumi.dev.yaml").read_text()) == {
        "secretsprovider": "awskms://alias/state",
        "encryptedkey": "a2V5",
        "config": {"test:version": "1.30"},
    }


def test_ephemeral_does_not_destroy_a_stack_that_another_run_has_locked(monkeypatch):
    def locked(*_, **__):
        raise firstup.LockError("held")

    monkeypatch.setattr("firstup.automation.stack.require_unused", lambda *_: None)
    monkeypatch.setattr(Stack, "up", locked)
    monkeypatch.setattr(Stack, "destroy", lambda *_, **__: pytest.fail("destroyed"))
    with pytest.raises(firstup.LockError), Stack("dev", KAPSULE, project="test").ephemeral():
        pass


def test_the_pickle_that_gates_store_is_that_of_their_provider():
    assert base64.b64decode(PICKLED_PROVIDER) == pickle.dumps(GateProvider(), protocol=4)


LOADED_MODULES = """
import sys, types
from firstup.automation.preload import load_provider_modules

load_provider_modules()
print(*(name for name, module in sys.modules.items() if type(module) is types.ModuleType))
"""


@pytest.mark.slow
def test_every_provider_module_that_firstup_names_is_loaded_before_a_program_runs():
    packages = {"aws": "pulumi_aws", "k8s": "pulumi_kubernetes", "scw": "pulumiverse_scaleway"}
    trees = [ast.parse(file.read_text()) for file in Path(firstup.__file__).parent.rglob("*.py")]
    source = " ".join(ast.unparse(node) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    uses = re.findall(r"(?<![\w.])(aws|k8s|scw)((?:\.[a-z][a-z0-9]*)+)\.(?:[A-Z]|get_)", source)
    named = {packages[alias] + path for alias, path in uses}
    loaded = subprocess.run([sys.executable, "-c", LOADED_MODULES], capture_output=True, text=True, check=True)
    assert "pulumi_aws.ec2" in named
    assert named - set(loaded.stdout.split()) == set()


def test_no_variable_makes_the_engine_go_on_past_a_failed_gate(tmp_path, monkeypatch):
    fake_pulumi(tmp_path, 'echo "$PULUMI_CONTINUE_ON_ERROR $PULUMI_OPTION_CONTINUE_ON_ERROR" >&2; exit 1')
    monkeypatch.setenv("PULUMI_CONTINUE_ON_ERROR", "true")
    with pytest.raises(firstup.EngineError, match=r"^dev: false false$"):
        Stack("dev", project="test", env={"PULUMI_OPTION_CONTINUE_ON_ERROR": "true"}).destroy()


def test_a_secret_is_on_no_command_line_and_in_no_traceback(tmp_path):
    script = f"""
        echo "$*" >> {tmp_path}/commands
        case "$*" in
            *export*) echo "{{}}" ;;
            *"config set"*) read -r secret; echo "$secret"; echo refused >&2; exit 1 ;;
        esac
    """
    fake_pulumi(tmp_path, script)
    stack = Stack("dev", project="test", config={"password": SecretStr("hunter2")})
    with pytest.raises(firstup.EngineError, match=r"^dev: refused$") as failed:
        stack.refresh()
    assert "hunter2" not in (tmp_path / "commands").read_text() + str(failed.value.__context__)


@pytest.mark.parametrize("kind", [Stack, AsyncStack])
@pytest.mark.parametrize("operation", ["preview", "up", "refresh", "destroy"])
def test_a_variable_given_to_one_operation_reaches_its_engine_and_no_other(kind, operation, tmp_path):
    fake_pulumi(tmp_path, 'echo "saw $ALWAYS/$ONCE." >&2; exit 1')
    method = getattr(kind("dev", lambda: None, project="test", env={"ALWAYS": "a"}), operation)
    call = method if kind is Stack else lambda **options: asyncio.run(method(**options))
    with pytest.raises(firstup.EngineError, match=r"saw a/b\."):
        call(env={"ONCE": "b"})
    with pytest.raises(firstup.EngineError, match=r"saw a/\."):
        call()
