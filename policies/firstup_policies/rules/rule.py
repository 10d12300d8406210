"""What a rule is, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from firstup_policies.graph import Resource
from firstup_policies.rules.example import Example
from firstup_policies.stack.stack import Stack

Level = Literal["mandatory", "advisory"]


class Race(NamedTuple):
    """A fault on `subject`. Its text names resources and never quotes an input, which may be secret."""

    subject: Resource
    needs: Sequence[Resource]
    """What it should wait for. Empty where the cure is not a new edge."""
    harm: str
    any_of: bool = False
    """One of `needs` is enough."""
    fix: str = ""
    """Left empty, it is the edge to add."""
    related: Sequence[Resource] = ()
    on_provider: bool | None = None
    """Whether the edge belongs on the subject's provider. By default it does if several objects lack it."""


class Undecided(NamedTuple):
    """The graph hints at a fault, but the evidence cannot be read."""

    subject: Resource
    reason: str


Verdicts = Iterable[Race | Undecided]


class Rule(NamedTuple):
    """A check and its manual page."""

    name: str
    level: Level
    find: Callable[[Stack], Verdicts]
    summary: str
    why: str
    silent: tuple[str, ...]
    """The cases in which it reports nothing, as whole sentences."""
    example: Example


def not_awaited(subject: Resource, needs: Iterable[Resource]) -> list[Resource]:
    """Those of `needs` that `subject` does not wait for."""
    return [need for need in dict.fromkeys(needs) if need is not subject and not subject.after(need)]


def join_labels(
    resources: Sequence[Resource], word: str = "and", label: Callable[[Resource], str] | None = None
) -> str:
    """Names for a sentence."""
    labels = sorted(label(resource) if label else resource.label for resource in resources[:1000])
    if len(resources) > 4:
        labels[3:] = [f"{len(resources) - 3} more"]
    return f"{', '.join(labels[:-1])} {word} {labels[-1]}" if len(labels) > 1 else "".join(labels)
