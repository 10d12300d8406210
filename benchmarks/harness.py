"""Runs a function of a benchmark beside a new simulated cloud, in a scratch folder."""

import inspect
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar, cast

import firstup_sandbox
from firstup._support.status import Ready, Waiting
from firstup.gates.base import Check, Cleanup, GateRun
from firstup.gates.connection import changes_for
from firstup.gates.kinds import kind_named
from firstup.gates.loop import Clock, wait_until

T = TypeVar("T")

REPOSITORY = Path(__file__).resolve().parents[1]
JOURNAL = Path("journal.jsonl")
_RESULT = Path("result.json")
_JOURNAL_POLL_SECONDS = 0.005


def in_sandbox(function: Callable[..., T], *arguments: object, speed: float, seed: int | None = None) -> T:
    """The arguments and the result travel as JSON."""
    call = [str(REPOSITORY), inspect.getfile(function), function.__name__, json.dumps(arguments)]
    enter = "import sys; sys.path.append(sys.argv[1]); import benchmarks.harness as h; h.answer(*sys.argv[2:])"
    with tempfile.TemporaryDirectory() as scratch:
        command = ["python", "-c", enter, *call]
        # Not the machine's own, so that figures can be compared.
        tools = os.environ.get("FIRSTUP_TOOLS") or (REPOSITORY / ".tools")
        journal = Path(scratch, JOURNAL)
        if firstup_sandbox.run(command, speed=speed, seed=seed, journal=journal, cwd=scratch, tools=tools):
            sys.exit(f"{function.__name__} failed.")
        result: T = json.loads(Path(scratch, _RESULT).read_text())
    return result


def answer(file: str, function: str, arguments: str) -> None:
    # Bytecode is cached as after any first run, but outside the checkout.
    os.environ |= {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(Path(tempfile.gettempdir(), "firstup-pyc")),
    }
    _RESULT.write_text(json.dumps(runpy.run_path(file)[function](*json.loads(arguments))))


def shipped_project(stack: str) -> Path:
    folder = Path("firstup")
    folder.mkdir()
    for name in ("Pulumi.yaml", "__main__.py", f"Pulumi.{stack}.yaml"):
        shutil.copyfile(REPOSITORY / name, folder / name)
    pulumi(folder, "stack", "init", stack)
    return folder


def plain_project(name: str = "plain", **config: object) -> Path:
    """An EKS cluster without firstup."""
    folder = Path(name)
    folder.mkdir()
    shutil.copyfile(REPOSITORY / "benchmarks" / "programs" / "plain_eks.py", folder / "__main__.py")
    (folder / "Pulumi.yaml").write_text(f"name: {name}\nruntime: python\n")
    (folder / "Pulumi.eks.yaml").write_text(json.dumps({"config": {"aws:region": "eu-west-1", **config}}))
    pulumi(folder, "stack", "init", "eks")
    return folder


def pulumi(folder: Path, *words: str) -> str:
    done = subprocess.run(["pulumi", *words], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def journal() -> list[dict[str, Any]]:
    return [json.loads(line) for line in JOURNAL.read_text().splitlines()]


def times_of(event: str, count: int) -> dict[str, float]:
    """Follows the journal until that many subjects have had the event, and gives the moment of each."""
    seen: dict[str, float] = {}
    with JOURNAL.open() as lines:
        while len(seen) < count:
            seen |= {entry["subject"]: time.monotonic() for entry in map(json.loads, lines) if entry["event"] == event}
            time.sleep(_JOURNAL_POLL_SECONDS)
    return seen


def wait_like_a_gate(
    kind: str, condition: dict[str, Any], access: dict[str, Any], *, timeout: float = 1200, clock: Clock | None = None
) -> float:
    """Runs a kind's probe in the gates' loop, and gives the moment at which it passed."""
    with closing(kind_named(kind).load(GateRun(condition, access))) as gate:
        check = gate.clean_up if isinstance(gate, Cleanup) else cast(Check, gate).run
        outcome = wait_until(
            check,
            timeout=timeout,
            pace=gate.pace,
            report=lambda _: None,
            clock=clock or Clock(),
            changes=changes_for(gate),
        )
    if not isinstance(outcome.last, Ready):
        raise (TimeoutError if isinstance(outcome.last, Waiting) else RuntimeError)(outcome.explain(kind))
    return time.monotonic()


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (heading, *rows)]
    print(lines[0], f"|{'---|' * len(heading)}", *lines[1:], "", sep="\n", flush=True)
