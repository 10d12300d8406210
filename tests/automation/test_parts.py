"""What needs no engine."""

import asyncio
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import yaml
from pulumi._utils import lazy_import
from pulumi.dynamic import dynamic
from pydantic import SecretStr

import firstup
from firstup import automation, timeline
from firstup._support.status import Failed, Waiting
from firstup.automation import AsyncStack, Diagnostic, Stack, operations
from firstup.automation.engine import Engine
from firstup.automation.failures import failure
from firstup.automation.sdk_threads import mend_sdk
from firstup.automation.state import State
from firstup.automation.workspace import Workspace
from firstup.gates.entry import GateProvider
from firstup.gates.loop import Outcome
from tests.automation.clouds import KAPSULE
from tests.timeline.logs import urn


@pytest.fixture(autouse=True)
def no_pulumi(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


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


def test_a_missing_cli_is_an_engine_error():
    with pytest.raises(firstup.EngineError, match="Install the Pulumi CLI"):
        Stack("dev", project="test").destroy()


def test_a_stacks_repr_holds_no_setting():
    stack = Stack("dev", {"kubeconfig": "a"}, project="test", env={"KEY": "b"}, backend="postgres://me:c@db")
    assert repr(stack) == "Stack(name='dev', project='test')"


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
    said = [
        Diagnostic("error", f"firstup.errors.GateError: {text}", urn("a: gate")),
        Diagnostic("error", "update failed"),
    ]
    error = failure("dev", "", said)
    assert (type(error), error.gate, error.observation, str(error)) == (
        firstup.GateError,
        "a: gate",
        "it said: no",
        text,
    )


def test_a_gate_that_refuses_while_another_resource_is_planned_is_named():
    said = [Diagnostic("error", "firstup.errors.GateError: shop-backstop: Changing it loses data.", urn("net"))]
    error = failure("dev", "", said)
    assert (type(error), error.gate, error.observation) == (
        firstup.GateError,
        "shop-backstop",
        "Changing it loses data",
    )


def test_a_providers_failure_names_its_resource_and_outranks_a_later_gate():
    said = [Diagnostic("error", "quota", urn("net")), Diagnostic("error", "GateError: gate: failed: x.", urn("gate"))]
    error = failure("dev", "", said)
    assert (type(error), error.urns[0]) == (firstup.EngineError, urn("net"))
    assert str(error) == "dev: net: quota\ngate: failed: x."


def test_a_stack_keeps_the_secrets_provider_that_its_state_names(tmp_path):
    provider = {"type": "cloud", "state": {"url": "awskms://alias/state", "encryptedkey": "a2V5"}}
    stack = Stack("acme/test/dev", project="test", config={"version": "1.30"}, secrets_provider="passphrase")
    Workspace(stack, tmp_path, threading.Event()).prepare(State({"deployment": {"secrets_providers": provider}}))
    assert yaml.safe_load((tmp_path / "Pulumi.dev.yaml").read_text()) == {
        "secretsprovider": "awskms://alias/state",
        "encryptedkey": "a2V5",
        "config": {"test:version": "1.30"},
    }


def test_ephemeral_does_not_destroy_a_stack_that_another_run_has_locked(monkeypatch):
    def locked(*_):
        raise firstup.LockError("held")

    monkeypatch.setattr(operations, "require_unused", lambda *_: None)
    monkeypatch.setattr(operations, "up", locked)
    monkeypatch.setattr(operations, "destroy", lambda *_, **__: pytest.fail("destroyed"))
    with pytest.raises(firstup.LockError), Stack("dev", KAPSULE, project="test").ephemeral():
        pass


def test_a_process_can_declare_thousands_of_gates_from_many_threads():
    before = dynamic.serialize_provider(GateProvider())
    mend_sdk()
    pickler, method = pickle.Pickler, pickle._Pickler._batch_setitems
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(dynamic.serialize_provider, [GateProvider()] * 2000)) == {before}
    assert (pickle.Pickler, pickle._Pickler._batch_setitems) == (pickler, method)


SLOW_MODULE = """
import sys

sys.modules[__name__].while_loading()
Vpc = "loaded"
"""


def test_a_thread_waits_for_a_providers_module_that_another_is_loading(tmp_path, monkeypatch):
    (tmp_path / "slow_sdk.py").write_text(SLOW_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    mend_sdk()
    module, looks = lazy_import("slow_sdk"), []
    with ThreadPoolExecutor(1) as other:

        def while_loading():
            looks.append(other.submit(getattr, module, "Vpc"))
            wait(looks, timeout=0.2)  # Room for a look that does not wait to fail. One that waits uses it all.

        module.while_loading = while_loading
        assert module.Vpc == "loaded"
    del sys.modules["slow_sdk"]
    assert [look.result() for look in looks] == ["loaded"]


def test_no_variable_makes_the_engine_go_on_past_a_failed_gate(tmp_path, monkeypatch):
    (tmp_path / "pulumi").write_text("#!/bin/sh\nexport -p\n")
    (tmp_path / "pulumi").chmod(0o755)
    monkeypatch.setenv("PULUMI_CONTINUE_ON_ERROR", "true")
    given = {"PATH": str(tmp_path), "PULUMI_OPTION_CONTINUE_ON_ERROR": "true", "KEPT": "1"}
    variables = Engine(tmp_path, given, threading.Event()).run(["up"]).stdout
    assert ("KEPT" in variables, "CONTINUE_ON_ERROR" in variables) == (True, False)


@pytest.mark.parametrize("kind", [Stack, AsyncStack])
@pytest.mark.parametrize("operation", ["preview", "up", "refresh", "destroy"])
def test_a_variable_given_to_one_operation_reaches_its_engine_and_no_other(kind, operation, tmp_path):
    (tmp_path / "pulumi").write_text('#!/bin/sh\necho "saw $ALWAYS/$ONCE." >&2\nexit 1\n')
    (tmp_path / "pulumi").chmod(0o755)
    method = getattr(kind("dev", lambda: None, project="test", env={"ALWAYS": "a"}), operation)
    call = method if kind is Stack else lambda **options: asyncio.run(method(**options))
    with pytest.raises(firstup.EngineError, match=r"saw a/b\."):
        call(env={"ONCE": "b"})
    with pytest.raises(firstup.EngineError, match=r"saw a/\."):
        call()
