"""Progress, as typed events. None carries a resource's inputs or outputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pulumi import automation as auto

from firstup.timeline.model import GATE_TYPE, Step
from firstup.timeline.reader import Recorder


@dataclass(frozen=True)
class StepStarted:
    """The engine has begun `step`, an operation on one resource. Match it with `case StepStarted(step)`."""

    step: Step


@dataclass(frozen=True)
class StepEnded:
    """`step` has ended, and its `outcome` is `done` or `failed`. Match it with `case StepEnded(step)`."""

    step: Step


@dataclass(frozen=True)
class GateWaiting:
    """`gate` has a new reason to wait, as in `GateWaiting("shop-coredns", "0 of 2 replicas available")`."""

    gate: str
    observation: str


@dataclass(frozen=True)
class Diagnostic:
    """A message from the engine, a provider, the program, a policy pack or the order check.

    `urn` is the resource that it is about, if any. Match it with `case Diagnostic("warning", message)`.
    """

    severity: Literal["info", "warning", "error"]
    message: str
    urn: str | None = None


Event = StepStarted | StepEnded | GateWaiting | Diagnostic
"""Whatever `on_event` can be given, as in `def show(event: Event) -> None`."""
OnEvent = Callable[[Event], object]


class Progress:
    """Follows one run of the engine: passes its events on, and keeps what the result or the error needs."""

    def __init__(self, on_event: OnEvent | None) -> None:
        self.recorder = Recorder()
        self.errors: list[Diagnostic] = []
        self.changes: dict[str, int] = {}
        self._on_event = on_event

    def hear(self, raw: Mapping[str, Any]) -> None:
        if summary := raw.get("summaryEvent"):
            self.changes = dict(summary.get("resourceChanges") or {})
        event = _message(raw.get("diagnosticEvent") or {})
        if step := self.recorder.record(raw):
            event = StepStarted(step) if step.outcome == "unfinished" else StepEnded(step)
        if isinstance(event, Diagnostic) and event.severity == "error":
            self.errors.append(event)
        if event and self._on_event:
            self._on_event(event)


def as_logged(event: auto.EngineEvent) -> dict[str, Any]:
    """The parts of an event that `Progress` reads, in the form of the engine's event log."""
    raw: dict[str, Any] = {"timestamp": event.timestamp}
    if step := event.resource_pre_event or event.res_outputs_event or event.res_op_failed_event:
        about, ending = step.metadata, "resOpFailedEvent" if event.res_op_failed_event else "resOutputsEvent"
        resource = {"custom": getattr(about.new or about.old, "custom", False)}
        metadata = {"op": about.op.value, "urn": about.urn, "new": resource}
        raw["resourcePreEvent" if event.resource_pre_event else ending] = {"metadata": metadata}
    elif event.summary_event:
        raw["summaryEvent"] = {"resourceChanges": event.summary_event.resource_changes}
    elif event.diagnostic_event:
        raw["diagnosticEvent"] = vars(event.diagnostic_event)
    elif policy := event.policy_event:
        severity = "error" if policy.enforcement_level == "mandatory" else "warning"
        message = f"policy {policy.policy_pack_name}/{policy.policy_name}: {policy.message}"
        raw["diagnosticEvent"] = {"severity": severity, "message": message, "urn": policy.resource_urn}
    return raw


def gate_of(urn: str | None) -> str | None:
    """The gate's name, if this is a gate's URN."""
    parts = (urn or "").split("::", 3)
    return parts[3] if len(parts) == 4 and parts[2].endswith(GATE_TYPE) else None


def _message(about: Mapping[str, Any]) -> Event | None:
    text, urn, severity = about.get("message", "").strip(), about.get("urn"), about.get("severity")
    if not text or severity == "debug":
        return None
    if (gate := gate_of(urn)) and text.startswith("waiting: "):
        return GateWaiting(gate, text.removeprefix("waiting: "))
    return Diagnostic(severity if severity in ("warning", "error") else "info", text, urn)
