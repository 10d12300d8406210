"""The demo's live progress, from the event logs that the engine is writing."""

import contextlib
import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import typer
from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from firstup._support.text import inert
from firstup.automation.events import Event, GateWaiting, Progress, StepEnded, StepStarted
from firstup.timeline import Step
from firstup.timeline.words import clock

_POLL_SECONDS = 0.2
_MAX_LIVE_ROWS = 8
_STEPS_PER_LINE = 20


class EngineRun:
    """One `pulumi up` or `pulumi destroy`, as far as its event log has been read."""

    def __init__(self, command: str, log: Path) -> None:
        self.command = command
        self.progress = Progress(self._note)
        self.running: dict[str, Step] = {}
        self.done: list[Step] = []
        self.observations: dict[str, list[str]] = {}
        """What each gate saw while it waited, by the gate's name."""
        self.has_begun = self.has_ended = False
        self._log, self._offset = log, 0

    def read(self) -> None:
        with contextlib.suppress(FileNotFoundError), self._log.open("rb") as log:
            self.has_begun = True
            log.seek(self._offset)
            for line in log.read().split(b"\n")[:-1]:  # The last piece is a line that is still being written.
                self._offset += len(line) + 1
                self.progress.hear(event := json.loads(line))
                self.has_ended |= "summaryEvent" in event

    def headline(self) -> str:
        count, verb = len(self.done), "created" if self.command == "up" else "deleted"
        seconds = clock(self.progress.recorder.timeline().seconds)
        ending = "" if not self.has_ended else ", then failed" if self.progress.errors else ", and done"
        return f"pulumi {self.command}: {count} resource{'s' * (count != 1)} {verb} in {seconds}{ending}"

    def rows(self) -> list[str]:
        """The steps that are running, the oldest first."""
        rows = []
        for step in self.running.values():
            seen = self.observations.get(step.name) if step.is_gate else None
            rows.append(inert(f"{step.name} ({step.type.rpartition(':')[2]})" + (f": {seen[-1]}" if seen else "")))
        return rows

    def _note(self, event: Event) -> None:
        match event:
            case StepStarted(step):
                self.running[step.urn] = step
            case StepEnded(step):
                self.running.pop(step.urn, None)
                self.done += [step] if step.outcome == "done" else []
            case GateWaiting(gate, observation):
                self.observations.setdefault(gate, []).append(observation)


@contextlib.contextmanager
def following(folder: Path, *, is_shown: bool) -> Iterator[Sequence[EngineRun]]:
    """Follow the `up` and the destroy during the block. After it, both logs have been read to their end."""
    runs = [EngineRun(command, folder / f"{command}.jsonl") for command in ("up", "destroy")]
    stop = threading.Event()
    follower = threading.Thread(target=_follow, args=(runs if is_shown else [], stop))
    follower.start()
    try:
        yield runs
    finally:
        stop.set()
        follower.join()
    for run in runs:
        run.read()


def _follow(runs: Sequence[EngineRun], stop: threading.Event) -> None:
    console = Console()
    for run in runs:
        polls = _polls(run, stop)
        if console.is_interactive:
            _redraw(run, polls, console)
        else:
            _print_lines(run, polls)
        if run.has_ended:
            typer.echo(run.headline())


def _polls(run: EngineRun, stop: threading.Event) -> Iterator[None]:
    """Yields each time that the log of a run under way has been read."""
    while True:
        is_last = stop.wait(_POLL_SECONDS)
        run.read()
        if run.has_ended or is_last:
            return
        if run.has_begun:
            yield


def _redraw(run: EngineRun, polls: Iterator[None], console: Console) -> None:
    spinner = Spinner("line")
    with Live(console=console, transient=True, auto_refresh=False) as live:
        for _ in polls:
            spinner.update(text=Text(run.headline()))
            rows = [Text(f"    {row}", no_wrap=True, overflow="ellipsis") for row in run.rows()[:_MAX_LIVE_ROWS]]
            live.update(Group(spinner, *rows), refresh=True)


def _print_lines(run: EngineRun, polls: Iterator[None]) -> None:
    """For a pipe: one line at the start, and another every so many steps."""
    due = 0
    for _ in polls:
        if len(run.done) >= due:
            now = "".join(f"; waiting for {row}" for row in run.rows()[:1])
            typer.echo(f"{run.headline()}{now}" if due else f"pulumi {run.command}: started")
            due = len(run.done) + _STEPS_PER_LINE
