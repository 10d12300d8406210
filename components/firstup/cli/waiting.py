"""One gate's condition, awaited without Pulumi's engine: the gate's own arguments, probe and loop."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

import typer
import yaml

import firstup
from firstup.cli.failing import refuse, refusing
from firstup.errors import ConfigError, Problem
from firstup.gates.kinds import KINDS
from firstup.gates.loop import Clock, Outcome, wait_until
from firstup.gates.probes import Job
from firstup.gates.status import Failed, Ready
from firstup.offline import evaluate
from firstup.optional import load
from firstup.untrusted import printable

READY, TIMED_OUT, FAILED, INTERRUPTED = 0, 1, 3, 130

_STANDARD_INPUT = "-"


def wait_in_cluster(gate: str, name: str, kubeconfig: str | None, context: str | None, **arguments: Any) -> NoReturn:
    source = kubeconfig or os.environ.get("KUBECONFIG", "").strip(os.pathsep) or "~/.kube/config"
    if not kubeconfig and os.pathsep in source:
        refuse("KUBECONFIG names several files. Pipe `kubectl config view --raw --flatten` to `--kubeconfig -`.")
    text = read_text(source, "the kubeconfig")
    file = Path(source).expanduser()
    # As for kubectl, paths in a kubeconfig start at its folder.
    with contextlib.chdir(file.parent if file.is_file() else Path.cwd()):
        wait_for(gate, name, access=(text + "\n", context), **arguments)


def wait_for(gate: str, name: str, access: tuple[str, str | None] | None = None, **arguments: Any) -> NoReturn:
    """Exits once the public gate of that class's name would pass or fail."""

    def declare() -> None:
        cluster = {"cluster": firstup.ClusterAccess.from_kubeconfig(*access)} if access else {}
        getattr(firstup, gate)(name, **cluster, **{key: value for key, value in arguments.items() if value is not None})

    with refusing():
        try:
            props = evaluate(declare).inputs[-1]
        except ConfigError as error:
            problems = [Problem(one.path.removeprefix(f"{name}."), one.message) for one in error.problems]
            raise ConfigError(problems) from None
        outcome = _run(props)
    is_ready = isinstance(outcome.last, Ready)
    typer.echo(printable(outcome.explain(name, command=None)), err=not is_ready)
    if is_ready or outcome.was_cancelled:
        raise typer.Exit(READY if is_ready else INTERRUPTED)
    raise typer.Exit(FAILED if isinstance(outcome.last, Failed) else TIMED_OUT)


def read_text(source: str, what: str) -> str:
    """Of a file, or of standard input. Errors leave `source` out, in case it is a secret given in place of its path."""
    try:
        data = sys.stdin.buffer.read() if source == _STANDARD_INPUT else Path(source).expanduser().read_bytes()
        return data.decode(json.detect_encoding(data))
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "not text"
        refuse(f"{what} cannot be read ({cause}). Give its path, or - for standard input.")


def read_object(source: str) -> Any:
    try:
        return json.loads(json.dumps(yaml.safe_load(read_text(source, "the sample")), default=str))
    except (yaml.YAMLError, TypeError, ValueError):
        refuse("the sample is not one YAML or JSON object. Write it as you would for kubectl.")


def _run(props: Mapping[str, Any]) -> Outcome:
    kind = KINDS[props["kind"]]
    assert kind.on_up
    job = Job(props["condition"], props.get("access") or {}, warn=lambda message: _say(f"warning: {message}"))
    with _cancelled_by_ctrl_c() as cancelled, load(kind.on_up)(job) as check:
        return wait_until(
            check,
            timeout=props["timeout"],
            pace=kind.pace,
            report=lambda status: _say(f"waiting: {status.seen}"),
            clock=Clock(cancelled),
        )


def _say(line: str) -> None:
    typer.echo(printable(line), err=True)


@contextlib.contextmanager
def _cancelled_by_ctrl_c() -> Iterator[threading.Event]:
    """SIGTERM too, so that a probe removes the key files that it has written."""
    cancelled = threading.Event()

    def cancel(*_: object) -> None:
        # Not from this thread, which may have been interrupted while it held the event's lock.
        threading.Thread(target=cancelled.set).start()

    before = {number: signal.signal(number, cancel) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield cancelled
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
