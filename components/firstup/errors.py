"""Every error that firstup raises on purpose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi


class FirstupError(pulumi.RunError):
    """The base class of every error that firstup raises on purpose. Pulumi prints its message with no traceback.

    Example:
        ```python
        try:
            automation.Stack("dev", description, project="shop").up()
        except firstup.FirstupError as error:
            print(error)
        ```
    """


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a description: the path of its key, and the cause with the fix."""

    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


class ConfigError(FirstupError):
    """The stack's config or a component's arguments cannot be used.

    Args:
        problems: Each thing that is wrong, with the `path` of its key and a `message`. It is also an attribute.

    Example:
        ```python
        try:
            firstup.EksClusterArgs(version="latest")
        except firstup.ConfigError as error:
            print([problem.path for problem in error.problems])
        ```
    """

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def at(cls, path: str, message: str) -> "ConfigError":
        return cls([Problem(path, message)])


class GateError(FirstupError):
    """A gate met a state that waiting cannot fix, reached its deadline, or was cancelled.

    `firstup.automation` fills in the attributes `gate`, `observation` and `timeline`.

    Args:
        message: What the gate saw, the likely cause, and what to do.
        gate: The gate's name.
        observation: What the gate last saw.
        timeline: The timeline of the run up to the failure.

    Example:
        ```python
        try:
            automation.Stack("dev", description, project="shop").up()
        except firstup.GateError as error:
            print(error.gate, error.observation)
        ```
    """

    def __init__(self, message: str, *, gate: str = "", observation: str = "", timeline: Any = None) -> None:
        super().__init__(message)
        self.gate = gate
        self.observation = observation
        self.timeline = timeline


class PolicyError(FirstupError):
    """The order check has a mandatory finding, so nothing was changed.

    Args:
        stack: The stack's name.
        findings: All findings, including the advisory ones. It is also an attribute.

    Example:
        ```python
        try:
            automation.Stack("dev", description, project="shop").up()
        except firstup.PolicyError as error:
            print([finding.rule for finding in error.findings])
        ```
    """

    def __init__(self, stack: str, findings: Sequence[Any]) -> None:
        self.findings = tuple(findings)
        lines = [f"{one.rule}: {one.message}" for one in self.findings if one.level == "mandatory"]
        super().__init__("\n".join([f"{stack}: nothing was changed, because the program has a race.", *lines]))


class LockError(FirstupError):
    """Another run holds the stack's lock, or a run was killed while it held the lock.

    Example:
        ```python
        try:
            automation.Stack("dev", description, project="shop").up()
        except firstup.LockError:
            print("Another job is deploying this stack.")
        ```
    """


class EngineError(FirstupError):
    """Pulumi, a provider or the program failed. The error has the attributes `urns` and `timeline`.

    Args:
        message: What failed.
        urns: The resources that reported an error.
        timeline: The timeline of the run up to the failure.

    Example:
        ```python
        try:
            automation.Stack("dev", description, project="shop").up()
        except firstup.EngineError as error:
            print(error.urns)
        ```
    """

    def __init__(self, message: str, *, urns: Sequence[str] = (), timeline: Any = None) -> None:
        super().__init__(message)
        self.urns = tuple(dict.fromkeys(urns))
        self.timeline = timeline


class MissingExtraError(FirstupError):
    """A cloud's SDK or another optional dependency is not installed. The message says how to install it.

    Example:
        ```python
        try:
            firstup.cluster_from_config()
        except firstup.MissingExtraError as error:
            print(error)
        ```
    """
