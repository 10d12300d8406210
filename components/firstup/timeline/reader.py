"""Turns the engine's events into steps."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from firstup.timeline.critical_path import Span, critical_path
from firstup.timeline.model import Step, Timeline

Json = Mapping[str, Any]

# `replace` only marks the place between the two steps that do the work.
_IDLE_OPS = ("same", "replace")
# The engine makes these for itself, and updates the gates' one whenever any config changes.
_DEFAULT_PROVIDER = re.compile(r"::pulumi:providers:[^:]+::default(_[^:]*)?$")


def from_events(events: Iterable[Json], state: Json | None = None) -> Timeline:
    """Build the timeline of one run of the engine.

    Args:
        events: The parsed lines of an `--event-log` file, in order.
        state: A parsed `pulumi stack export`. It has the dependencies for the critical path, which events lack.

    Example:
        from_events(map(json.loads, Path("events.jsonl").read_text().splitlines()))
    """
    recorder = Recorder()
    for event in events:
        recorder.record(event)
    return recorder.timeline(state)


class Recorder:
    """Takes one event at a time, so that it can follow a running deployment."""

    def __init__(self) -> None:
        self._origin: int | None = None
        self._now = 0
        self._position = 0
        self._spans: list[Span] = []
        self._open: dict[str, list[Span]] = {}

    def record(self, event: Json) -> Step | None:
        """The step that this event starts or ends, if any."""
        stamp = int(event["timestamp"])
        if self._origin is None:
            self._origin = stamp
        self._now = max(self._now, stamp - self._origin)  # The wall clock can be set back.
        self._position += 1
        if started := event.get("resourcePreEvent"):
            return self._start(started["metadata"])
        if ended := event.get("resOutputsEvent") or event.get("resOpFailedEvent"):
            return self._end(ended["metadata"], failed=bool(event.get("resOpFailedEvent")))
        return None

    def timeline(self, state: Json | None = None) -> Timeline:
        spans = [
            span if span.ended is not None else Span(replace(span.step, end=self._now), span.began, self._position + 1)
            for span in self._spans
        ]
        steps = tuple(span.step for span in spans)
        return Timeline(seconds=self._now, steps=steps, critical_path=critical_path(spans, state))

    def _start(self, about: Json) -> Step | None:
        if about["op"] in _IDLE_OPS or not (about.get("new") or about.get("old") or {}).get("custom"):
            return None
        if _DEFAULT_PROVIDER.search(about["urn"]):
            return None
        if about["urn"].count("::") < 3:
            raise ValueError("a step's URN is malformed")
        step = Step(urn=about["urn"], op=str(about["op"]), start=self._now, end=self._now, outcome="unfinished")
        self._spans.append(span := Span(step, self._position))
        self._open.setdefault(step.urn, []).append(span)
        return step

    def _end(self, about: Json, *, failed: bool) -> Step | None:
        # A refresh ends under the name of what it found: `same`, `update` or `delete`.
        running = self._open.get(about["urn"], [])
        span = next((span for span in running if span.step.op in (about["op"], "refresh")), None)
        if span is None:
            return None
        running.remove(span)
        span.step, span.ended = (
            replace(span.step, end=self._now, outcome="failed" if failed else "done"),
            self._position,
        )
        return span.step
