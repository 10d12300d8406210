"""The verdicts of a poll."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

BACK_OFF_SECONDS = 5


@dataclass(frozen=True)
class Ready:
    """The condition holds.

    Args:
        seen: What was observed, for the gate's row.
        found: Plain data for the program, which becomes the gate's output `found`.

    Example:
        ```python
        firstup.Ready("the schema is at version 42", {"version": 42})
        ```
    """

    seen: str
    found: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Waiting:
    """The condition does not hold yet, so the gate polls again.

    Args:
        seen: What was observed. The gate's row shows it while the gate waits.
        cause: The likely reason, which joins `seen` in the error at the deadline.
        advice: What to do about it, which ends that error.
        retry_after: The seconds for which a server has asked to be left alone.
        restarts_deadline: The gate is in a queue that has just moved, so its deadline starts again.

    Example:
        ```python
        firstup.Waiting("3 of 5 shards are green", advice="See the cluster's allocation report.")
        ```
    """

    seen: str
    cause: str = ""
    advice: str = ""
    retry_after: float = 0
    restarts_deadline: bool = False


@dataclass(frozen=True)
class Failed:
    """A state that waiting will not fix, so the gate fails at once.

    Args:
        seen: What was observed.
        cause: The likely reason.
        advice: What to do about it.

    Example:
        ```python
        firstup.Failed("the migration was rolled back", advice="Correct the migration.")
        ```
    """

    seen: str
    cause: str = ""
    advice: str = ""


Status = Ready | Waiting | Failed
"""What `Check.run` returns: `Ready`, `Waiting` or `Failed`."""


def throttled_status(cloud: str, cause: str, retry_after: float = 0) -> Waiting:
    advice = "Run with fewer stacks at once."
    return Waiting(f"{cloud} is throttling requests", cause, advice, retry_after or BACK_OFF_SECONDS)
