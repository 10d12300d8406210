"""What a kind of gate is: a class whose fields are the gate's stored condition, on one or more of four bases."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, cast, dataclass_transform

import pydantic
from pydantic.alias_generators import to_camel

from firstup._support.status import Status
from firstup.gates.loop import KUBERNETES, Pace

Condition = Mapping[str, Any]
"""What a gate waits for or guards, as the state has it. In a preview, parts of it may be unknown."""
Props = Mapping[str, Any]
"""All of a gate's inputs or outputs."""


@dataclass(frozen=True)
class GateRun:
    """What the engine has passed to one run of a gate. Its numbers are floats."""

    condition: Condition
    access: Mapping[str, Any] = field(repr=False)
    configured_at: str | None = None
    warn: Callable[[str], None] = lambda _message: None
    """Leaves a line in the diagnostics."""
    previous: Condition | None = None
    """In an update, the condition that the gate had before."""
    found: Mapping[str, Any] = field(default_factory=dict)
    """In an update or a delete, what the gate saw when it last passed."""
    urn: str = ""


@dataclass_transform(kw_only_default=True)
class GateKind:
    """By itself it is only a place in the graph. A field that an older release did not store needs a default."""

    __pydantic_config__ = pydantic.ConfigDict(
        alias_generator=to_camel, validate_by_name=True, hide_input_in_errors=True
    )

    pace: ClassVar[Pace] = KUBERNETES
    once: ClassVar[bool] = False
    """It runs again only for another `condition.cluster`."""
    replaced_by: ClassVar[str | None] = None
    """A key of the condition. When its value changes a new gate is made, and the old one is deleted after it."""
    hint: ClassVar[str] = ""
    """A last line for the error when the gate does not pass."""

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True, repr=False, eq=False)(cls)

    @classmethod
    def load(cls, gate: GateRun) -> Self:
        kind: Self = pydantic.TypeAdapter(cls).validate_python(dict(gate.condition))
        vars(kind)["_gate"] = gate
        return kind

    @property
    def gate(self) -> GateRun:
        return cast(GateRun, vars(self)["_gate"])

    def close(self) -> None:
        """Called once the gate has passed, failed or been cancelled."""


class Check(GateKind, ABC):
    """A condition for a `CustomGate` to wait for. Subclass it in a module of its own, declare fields, and write `run`.

    Example:
        ```python
        class Migrated(firstup.Check):
            path: str

            def run(self) -> firstup.Status:
                return firstup.Ready("it is there") if Path(self.path).exists() else firstup.Waiting("no file yet")
        ```
    """

    @abstractmethod
    def run(self) -> Status:
        """Look once, and say what was seen. It is called again and again, until it is ready or failed or time is up."""


class Step(Check):
    """Changes something when the gate is created or updated. Each poll must be safe to repeat."""

    does: ClassVar[str] = ""

    @classmethod
    def describe(cls, old: Condition | None, new: Condition) -> str:
        """For the gate's row in a preview."""
        return cls.does


class Cleanup(GateKind, ABC):
    """Acts when the gate is deleted."""

    resumed_by: ClassVar[str] = "destroy"
    """The Pulumi command that a failure says to run again."""
    prunes: ClassVar[bool] = False
    """It also runs in an update, for what has left `condition.holds`."""

    @abstractmethod
    def clean_up(self) -> Status: ...


class Guard(GateKind):
    """Acts in the preview, where values may be unknown. So it has no instance, and works on plain conditions."""

    @classmethod
    def refusal(cls, old: Condition, new: Condition) -> str | None:
        """Why the change is not allowed. Skipping the gate overrides it."""
        return None

    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """The condition with what the gate remembers, which a preview then knows. It may raise a `GateError`."""
        return gate.condition

    @classmethod
    def diff_refusal(cls, olds: Props, news: Props) -> str | None:
        """Asked in the diff, which the engine also does before it replaces one of the gate's dependencies."""
        return None
