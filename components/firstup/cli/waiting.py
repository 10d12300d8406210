"""One gate's condition, awaited without Pulumi's engine: the gate's own arguments, check and loop."""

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

from firstup._support.extras import require
from firstup._support.status import Failed, Ready
from firstup._support.text import printable
from firstup.cli.failing import refuse, refusing
from firstup.dns.gates.http import HttpCheck, HttpGateArgs
from firstup.dns.gates.name import NAME_TIMEOUT, NameCheck, NameGateArgs
from firstup.errors import ConfigError, Problem
from firstup.gates.api import ApiCheck, ApiGateArgs
from firstup.gates.base import Check, GateRun
from firstup.gates.condition import ConditionArgs, ConditionCheck
from firstup.gates.connection import changes_for
from firstup.gates.crd import CrdCheck, CrdGateArgs
from firstup.gates.field import FieldArgs, FieldCheck
from firstup.gates.loop import Clock, wait_until
from firstup.gates.nodes import NodesCheck, NodesGateArgs
from firstup.gates.resource import DEFAULT_TIMEOUT, GateArgs, read_timeout
from firstup.gates.webhook import WebhookCheck, WebhookGateArgs
from firstup.gates.workload import WorkloadCheck, WorkloadGateArgs
from firstup.spec import parse

READY, TIMED_OUT, FAILED, INTERRUPTED = 0, 1, 3, 130

_STANDARD_INPUT = "-"


_CHECKS: dict[str, tuple[type[GateArgs], type[Check]]] = {
    "api": (ApiGateArgs, ApiCheck),
    "nodes": (NodesGateArgs, NodesCheck),
    "workload": (WorkloadGateArgs, WorkloadCheck),
    "crd": (CrdGateArgs, CrdCheck),
    "condition": (ConditionArgs, ConditionCheck),
    "field": (FieldArgs, FieldCheck),
    "webhook": (WebhookGateArgs, WebhookCheck),
    "name": (NameGateArgs, NameCheck),
    "http": (HttpGateArgs, HttpCheck),
}


def wait_in_cluster(
    command: str, given: Mapping[str, Any], kubeconfig: str | None, context: str | None, timeout: str | None
) -> NoReturn:
    source = kubeconfig or os.environ.get("KUBECONFIG", "").strip(os.pathsep) or "~/.kube/config"
    if not kubeconfig and os.pathsep in source:
        refuse("KUBECONFIG names several files. Pipe `kubectl config view --raw --flatten` to `--kubeconfig -`.")
    text = read_text(source, "the kubeconfig")
    file = Path(source).expanduser()
    # As for kubectl, paths in a kubeconfig start at its folder.
    with contextlib.chdir(file.parent if file.is_file() else Path.cwd()):
        wait_for(command, given, {"kubeconfig": text + "\n", "context": context}, timeout)


def wait_for(name: str, given: Mapping[str, Any], access: Mapping[str, Any], timeout: str | None) -> NoReturn:
    """Exits once the gate behind the command `name` would pass or fail."""
    with refusing():
        args, kind = _check_of(name)
        try:
            condition = parse(args, given, where=name).as_condition()
            deadline = read_timeout(timeout, name) or (NAME_TIMEOUT if kind is NameCheck else DEFAULT_TIMEOUT)
        except ConfigError as error:
            problems = [Problem(one.path.removeprefix(f"{name}."), one.message) for one in error.problems]
            raise ConfigError(problems) from None
        check = kind.load(GateRun(condition, access, warn=lambda message: _say(f"warning: {message}")))
        with _cancelled_by_ctrl_c() as cancelled, contextlib.closing(check):
            outcome = wait_until(
                check.run,
                timeout=deadline.total_seconds(),
                pace=kind.pace,
                report=lambda status: _say(f"waiting: {status.seen}"),
                clock=Clock(cancelled),
                changes=changes_for(check),
            )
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


def _check_of(command: str) -> tuple[type[GateArgs], type[Check]]:
    if command in _CHECKS:
        return _CHECKS[command]
    require("aws")
    from firstup.aws.gates.load_balancer import LoadBalancerCheck, LoadBalancerGateArgs

    return LoadBalancerGateArgs, LoadBalancerCheck


def _say(line: str) -> None:
    typer.echo(printable(line), err=True)


@contextlib.contextmanager
def _cancelled_by_ctrl_c() -> Iterator[threading.Event]:
    """SIGTERM too, so that a check removes the key files that it has written."""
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
