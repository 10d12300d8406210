"""Pure functions from an observation to a verdict. Nothing here does I/O or imports Pulumi."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Ready:
    seen: str
    found: Mapping[str, Any] = field(default_factory=dict)
    """Plain data for the program, as the gate's output `found`. A secret needs `additional_secret_outputs`."""


@dataclass(frozen=True)
class Waiting:
    """`seen` is shown while the gate waits; the likely `cause` and the `advice` join it at the deadline."""

    seen: str
    cause: str = ""
    advice: str = ""
    retry_after: float = 0
    """Seconds for which the server asked to be left alone."""
    restarts_deadline: bool = False
    """The gate is in a queue, and the queue has just moved."""


@dataclass(frozen=True)
class Failed:
    """A state that waiting will not mend."""

    seen: str
    cause: str = ""
    advice: str = ""


Status = Ready | Waiting | Failed
