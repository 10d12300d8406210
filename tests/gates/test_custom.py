"""Gates of the user's own."""

import json
import shutil
import socket
from datetime import timedelta
from pathlib import Path

import pulumi
import pydantic
import pytest

import firstup
from firstup.gates.base import GateRun
from firstup.gates.custom import CustomCheck
from tests.support.gates import polling
from tests.support.mocked import register
from tests.support.processes import eventually
from tests.support.sandbox import REPOSITORY
from tests.support.stack import Stack


class Echo(firstup.Check):
    number: int = 2**60
    nothing: str | None = "something"
    span: timedelta = timedelta(minutes=1)
    token: pydantic.SecretStr | None = None

    def run(self):
        return firstup.Ready("echoed", dict(vars(self)))


class Runs(firstup.Check):
    code: str

    def run(self):
        return eval(self.code)


class Holds(firstup.Check):
    client: socket.socket

    def run(self):
        return firstup.Ready("never")


def declared(check):
    return register(lambda: firstup.CustomGate("own", check()) and None)["own"]


def first_poll(gate):
    with polling(CustomCheck, GateRun(gate.inputs["condition"], {})) as poll:
        return poll()


def test_fields_reach_the_check_as_they_were_given():
    gate = declared(lambda: Echo(nothing=None, number=pulumi.Output.from_input(2**60 + 1)))
    assert first_poll(gate).found == {"number": 2**60 + 1, "nothing": None, "span": timedelta(minutes=1), "token": None}
    assert "condition" not in gate.secret_inputs


def test_a_secret_string_is_stored_as_a_secret_and_not_as_stars():
    gate = declared(lambda: Echo(token=pydantic.SecretStr("hunter2")))
    assert "condition" in gate.secret_inputs
    assert "found" in gate.request.additionalSecretOutputs
    assert first_poll(gate).found["token"].get_secret_value() == "hunter2"


@pytest.mark.parametrize(
    ("code", "verdict", "said"),
    [
        ("{}['status']", firstup.Waiting, "KeyError at test_custom.py:"),
        ("misspelt", firstup.Failed, "name 'misspelt' is not defined"),
        ("True", firstup.Failed, "returned a bool"),
    ],
)
def test_an_error_is_waited_out_unless_it_is_a_mistake_in_the_code(code, verdict, said):
    status = first_poll(declared(lambda: Runs(code=code)))
    assert isinstance(status, verdict)
    assert said in status.seen + status.cause


def test_the_error_of_a_check_with_a_secret_is_not_quoted():
    status = first_poll(declared(lambda: pulumi.Output.secret("int('hunter2')").apply(lambda code: Runs(code=code))))
    assert "ValueError" in status.cause
    assert "hunter2" not in repr(status)


def local_check():
    class Local(Echo):
        pass

    return Local()


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (local_check, "Move the class to the top level of a module of its own"),
        (lambda: Echo, "must be an instance"),
        (lambda: Echo(number="many"), "own.check.number: expected a whole number"),
        (lambda: Holds(client=object()), "cannot be stored as JSON"),
    ],
)
def test_what_the_gates_process_could_not_load_is_refused_in_the_program(check, said):
    with pytest.raises(firstup.ConfigError, match=said):
        declared(check)


OTHERS = """
class Broken(pulumi.dynamic.ResourceProvider):
    def create(self, props):
        raise RuntimeError("not firstup's")
class Other(pulumi.dynamic.Resource):
    pass
if config.get_bool("others"):
    secret = config.require_secret("secret").apply(lambda known: PortIsOpen(host=known, port=1))
    late = firstup.CustomGate("late", secret, timeout="1s")
    firstup.CustomGate("unknown", late.id.apply(lambda _: PortIsOpen(host="127.0.0.1")))
    pause = firstup.CustomGate("pause", PortIsOpen(host="127.0.0.1", port=port + 1), timeout="1m")
    Other(Broken(), "other", {}, pulumi.ResourceOptions(depends_on=[pause]))
"""


def the_examples_life():
    with socket.socket() as database:
        database.bind(("127.0.0.1", 5432))
        stack = Stack()
        stack.configure("custom-gate:host", "127.0.0.1")
        stack.preview()
        with stack.in_background("up") as (up, log):
            eventually(lambda: "waiting: nothing listens on port 5432" in log.read_text(), "the gate waiting")
            assert up.poll() is None
            database.listen()
            assert up.wait(60) == 0
    (stored,) = (one["inputs"]["condition"] for one in stack.resources() if one["type"].endswith(":Gate"))
    assert (stored["check"], json.loads(stored["fields"])) == ("checks:PortIsOpen", {"host": "127.0.0.1", "port": 5432})
    stack.up("--expect-no-changes")

    with Path("__main__.py").open("a") as program:
        program.write(OTHERS)
    stack.configure("custom-gate:others", True)
    stack.pulumi("config", "set", "--secret", "secret", "127.0.0.77")
    assert "unknown" in stack.preview()
    with socket.socket() as pause, stack.in_background("up", "--continue-on-error") as (up, log):
        eventually(lambda: "late: not ready after 1s" in log.read_text(), "the secret gate's deadline")
        pause.bind(("127.0.0.1", 5433))
        pause.listen()
        assert up.wait(60) != 0
    said = log.read_text()
    assert 'raise RuntimeError("not firstup\'s")' in said, "another provider's error keeps its traceback"
    assert "lifecycle.py" not in said
    assert "127.0.0.77" not in said + stack.export()

    Path("checks.py").unlink()
    stack.destroy()
    assert stack.resources() == []


@pytest.mark.engine
def test_the_example_waits_and_is_destroyed_after_its_check_is_gone(sandbox):
    shutil.copytree(REPOSITORY / "examples" / "custom-gate", sandbox.folder, dirs_exist_ok=True)
    run = sandbox.call(the_examples_life)
    assert run.status == 0, run.output
