"""Pydantic's errors, reworded to give a path, a cause and a fix. No message repeats a value: it may be secret."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import pulumi
import pydantic
from pydantic_core import ErrorDetails

from firstup.errors import ConfigError, Problem

QUOTE_IT = "Put the value in quotes in the stack's file, and check its digits: YAML makes 83 of 0123, and 1.1 of 1.10."


class Invalid(ValueError):  # noqa: N818  # reads as a verdict where it is raised
    """Raised by a validator. `path` leads from the validated value down to the key at fault."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path

    def under(self, *steps: str | int) -> "Invalid":
        return Invalid(str(self), *steps, *self.path)


def dotted(steps: Iterable[str | int]) -> str:
    """A path as it continues another: `.pools.taints[0]`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps if step != "[key]")


@contextlib.contextmanager
def reported_at(where: str) -> Iterator[None]:
    """For a check outside a validator: its `Invalid` becomes a `ConfigError` for the key below `where`."""
    try:
        yield
    except Invalid as error:
        raise ConfigError.at(where + dotted(error.path), str(error)) from None


@dataclass(frozen=True)
class UnknownKey:
    """Stands in for the value of a key that its class lacks, and carries what the message needs."""

    hint: str | None
    choices: tuple[str, ...]


_A_LIST = ("a list", "Write it like [a, b], even for one item. With `pulumi config set --path`, end the key in [0].")
_EXPECTED = {
    "string": ("text", "Give one value, in quotes."),
    "int": ("a whole number", "Write it like 3."),
    "float": ("a number", "Write it like 1.5."),
    "bool": ("true or false", "Write one of the two."),
    "list": _A_LIST,
    "tuple": _A_LIST,
    "dict": ("a mapping", "Write it as `key: value` lines."),
    "model": ("a mapping", "Write it as `key: value` lines."),
}


def problems_of(error: pydantic.ValidationError, where: str) -> list[Problem]:
    return [_problem(details, where) for details in error.errors(include_url=False)]


def _problem(details: ErrorDetails, where: str) -> Problem:
    cause = details.get("ctx", {}).get("error")
    steps = [*details["loc"], *(cause.path if isinstance(cause, Invalid) else ())]
    is_ours = isinstance(cause, ValueError) and not isinstance(details["input"], pulumi.Output)
    return Problem(where + dotted(steps), str(cause) if is_ours else _message(details))


def _message(details: ErrorDetails) -> str:
    kind, value, context = details["type"], details["input"], details.get("ctx", {})
    if isinstance(value, UnknownKey):
        if value.hint:
            return f"unknown key. {value.hint}"
        return f"unknown key. Remove it, or use one of: {', '.join(value.choices)}."
    if isinstance(value, pulumi.Output):
        return "decides which resources exist, so it cannot be an Output or a secret. Give a plain value."
    if kind == "missing":
        return "is required. Add it."
    if kind == "literal_error":
        return f"must be {context['expected']}."
    if kind == "too_short":
        return f"needs at least {context['min_length']} item(s). Add some."
    if kind == "too_long":
        return f"takes at most {context['max_length']} items. Remove some."
    if kind == "string_type" and isinstance(value, int | float) and not isinstance(value, bool):
        return f"expected text, got a number. {QUOTE_IT}"
    if kind == "string_type" and isinstance(value, Mapping):
        return 'expected text, got a mapping. With `pulumi config set --path`, write a key that has dots as ["a.b/c"].'
    if kind == "string_type" and value is None:
        return 'has no value. Give one, or "" for empty text.'
    if kind == "sequence_str":
        kind = "list_type"
    family, _, fault = kind.partition("_")
    if family in _EXPECTED and fault in ("type", "parsing", "from_float"):
        wanted, fix = _EXPECTED[family]
        return f"expected {wanted}, got {_kind_of(value)}. {fix}"
    return details["msg"].replace("Input should", "must").replace("String should", "must") + "."


def _kind_of(value: object) -> str:
    kinds: list[tuple[type, str]] = [
        (bool, "true or false"),
        (int, "a number"),
        (float, "a decimal number"),
        (str, "text"),
        (list, "a list"),
        (type(None), "null"),
        (Mapping, "a mapping"),
    ]
    return next((name for kind, name in kinds if isinstance(value, kind)), f"a {type(value).__name__}")
