"""Every error that firstup raises on purpose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi


class FirstupError(pulumi.RunError):
    """The root of the tree. Pulumi prints a `RunError` as its message alone, with no traceback."""


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a description: the path of its key, and the cause with the fix."""

    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


class ConfigError(FirstupError):
    """Stack config or a component's arguments cannot be used."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def at(cls, path: str, message: str) -> "ConfigError":
        return cls([Problem(path, message)])


class GateError(FirstupError):
    """A gate met a terminal state or its deadline, or was cancelled. `firstup.automation` fills in the attributes."""

    def __init__(self, message: str, *, gate: str = "", observation: str = "", timeline: Any = None) -> None:
        super().__init__(message)
        self.gate = gate
        self.observation = observation
        self.timeline = timeline


class PolicyError(FirstupError):
    """The order check has a mandatory finding, so nothing was changed. `findings` has the advisory ones too."""

    def __init__(self, stack: str, findings: Sequence[Any]) -> None:
        self.findings = tuple(findings)
        lines = [f"{one.rule}: {one.message}" for one in self.findings if one.level == "mandatory"]
        super().__init__("\n".join([f"{stack}: nothing was changed, because the program has a race.", *lines]))


class LockError(FirstupError):
    """Another run holds the stack's lock, or was killed while it did."""


class EngineError(FirstupError):
    """Pulumi, a provider or the program failed. `urns` names the resources that reported an error."""

    def __init__(self, message: str, *, urns: Sequence[str] = (), timeline: Any = None) -> None:
        super().__init__(message)
        self.urns = tuple(dict.fromkeys(urns))
        self.timeline = timeline


class MissingExtraError(FirstupError):
    """A cloud's SDK, or another optional dependency, is not installed."""
