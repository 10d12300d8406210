"""What the demo says at its end, from the files that its commands left."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from firstup._support.text import printable
from firstup.automation.failures import failure
from firstup.cli.demo_progress import EngineRun
from firstup.timeline.words import clock

_MAX_GATES = 3
_MAX_LOG_LINES = 20


def what_to_notice(folder: Path, runs: Sequence[EngineRun], *, verbose: bool) -> str:
    nodes, pods = _lines(folder / "nodes.out"), _lines(folder / "pods.out")
    states = Counter(row.split()[3] for row in pods[1:])
    counted = ", ".join(f"{count} {state}" for state, count in states.most_common()) or "none"
    lines = [
        "What to notice",
        f"- Straight after `pulumi up`, kubectl found these pods: {counted}. It found these nodes:",
    ]
    lines += _indented(nodes + (pods if verbose else []))
    if lookup := _lines(folder / "lookup.out"):
        lines += ["- A pod found a Service through the cluster's DNS:", *_indented(lookup[-2:])]
    if waits := _longest_waits(runs[0]):
        lines += ["- A gate is a step that holds back later ones until something really works. These waited longest:"]
        lines += _indented(waits)
    lines += ["- Up on the first try and down on the first try, with no hazard seen by the simulated cloud."]
    return printable("\n".join(lines))


def cause_of_failure(folder: Path, runs: Sequence[EngineRun], *, verbose: bool) -> str | None:
    """None if the cause is on the screen already."""
    step = "".join(_lines(folder / "step"))
    run = next((run for run in runs if run.command == step), None)
    if not step or (run and verbose):
        return None
    errors = _lines(folder / f"{step}.err")
    if run is None:
        return printable("\n".join([f"The demo failed at its step `{step}`:", *errors[-_MAX_LOG_LINES:]]))
    log = "\n".join([*_lines(folder / f"{step}.out"), *errors][-_MAX_LOG_LINES:])
    cause = failure(f"pulumi {step}", log, run.progress.errors)
    return printable(f"{cause}\nFor Pulumi's whole log, run `firstup demo --verbose` or `make demo VERBOSE=1`.")


def _longest_waits(up: EngineRun) -> list[str]:
    gates = [step for step in up.done if step.is_gate and step.name in up.observations]
    longest = sorted(gates, key=lambda step: -step.seconds)[:_MAX_GATES]
    return [f"{step.name}, {clock(step.seconds)}: {up.observations[step.name][0]}" for step in longest]


def _lines(file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
    return [line.expandtabs() for line in text.splitlines() if line.strip()]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]
