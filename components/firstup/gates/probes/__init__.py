"""Probes observe; `status` judges. A probe takes a `Job`, and is a context manager that gives the loop its check."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


def _say_nothing(_message: str) -> None:
    pass


@dataclass(frozen=True)
class Job:
    """A gate's stored inputs. Numbers have passed through the engine, and are floats."""

    condition: Mapping[str, Any]
    access: Mapping[str, Any] = field(repr=False)
    configured_at: str | None = None
    warn: Callable[[str], None] = _say_nothing
    """Leaves a line in the diagnostics."""
    previous: Mapping[str, Any] | None = None
    """In an update, the condition that the gate had before."""
    found: Mapping[str, Any] = field(default_factory=dict)
    """In an update or a delete, what the gate saw when it last passed."""
