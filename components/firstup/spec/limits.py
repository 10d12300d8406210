"""Limits on counts and sizes. They are checked before the items are, so that a refusal is quick."""

from collections.abc import Iterable, Iterator, Mapping
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from firstup.spec.messages import Invalid

MAX_ITEMS = 1000
"""Of a list or a mapping that states no lower limit."""
MAX_VALUES = 200_000
MAX_LEVELS = 64
LONGEST_TEXT = 4 * 2**20

Path = tuple[str | int, ...]


def stated_limit(field: FieldInfo) -> int | None:
    """The most items that a field's annotation allows."""
    return next(_max_lengths([field, field.annotation]), None)


def require_at_most(most: int, value: object, *path: str) -> None:
    if isinstance(value, list | tuple | Mapping) and len(value) > most:
        raise Invalid(f"takes at most {most} items, and has {len(value)}. Remove some.", *path)


def leaves(description: object) -> Iterator[tuple[Path, Any]]:
    """Each value that is neither a list nor a mapping, with its path. Raises `Invalid` past the limits."""
    pending: list[tuple[Path, Any]] = [((), description)]
    seen = 0
    while pending:
        path, value = pending.pop()
        if isinstance(value, str) and len(value) > LONGEST_TEXT:
            raise Invalid(f"is longer than {LONGEST_TEXT // 2**20} MiB. Shorten it.", *path)
        if not isinstance(value, Mapping | list | tuple):
            yield path, value
            continue
        if len(path) >= MAX_LEVELS:
            raise Invalid(f"is nested more than {MAX_LEVELS} levels deep. Flatten it.", *path[:3])
        if (seen := seen + len(value)) > MAX_VALUES:
            raise Invalid(f"holds more than {MAX_VALUES:,} values. Move manifests to files, or split the stack.")
        steps: Iterable[str | int] = map(str, value) if isinstance(value, Mapping) else range(len(value))
        items = value.values() if isinstance(value, Mapping) else value
        pending += reversed([((*path, step), item) for step, item in zip(steps, items, strict=True)])


def with_leaves(value: Any, changes: Mapping[Path, Any], path: Path = ()) -> Any:
    """A copy of `value`, with the leaves at some paths replaced."""
    if isinstance(value, Mapping):
        return {key: with_leaves(item, changes, (*path, str(key))) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_leaves(item, changes, (*path, index)) for index, item in enumerate(value)]
    return changes.get(path, value)


def _max_lengths(parts: Iterable[Any]) -> Iterator[int]:
    for part in parts:
        if isinstance(part, FieldInfo):
            yield from _max_lengths(part.metadata)
        elif get_origin(part) in (Annotated, Union, UnionType):
            yield from _max_lengths(get_args(part))
        elif not get_origin(part) and isinstance(most := getattr(part, "max_length", None), int):
            yield most
