"""Config values that are kept secret in the state, without changing what is built from them."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import pulumi

T = TypeVar("T")


class Concealed(pulumi.Output[T], Generic[T]):
    """A secret Output whose value is at hand. Decide by `plain`, and never give it to a resource."""

    def __init__(self, plain: T) -> None:
        super().__init__(set(), _resolved(plain), _resolved(True), _resolved(True))
        self.plain = plain


class MaybeSecret(str):
    """Text that validation conceals where an Output is allowed. Other keys take it as plain text."""

    __slots__ = ()


def suspected(value: Any) -> Any:
    """For what was cut out of a `MaybeSecret`."""
    return _mapped(value, lambda leaf: MaybeSecret(leaf) if isinstance(leaf, str) and leaf else leaf)


def with_suspects_concealed(value: Any) -> Any:
    return _mapped(value, lambda leaf: Concealed(str(leaf)) if isinstance(leaf, MaybeSecret) else leaf)


def revealed(value: Any) -> Any:
    """With the plain form of each `Concealed` in it."""
    return _mapped(value, lambda leaf: leaf.plain if isinstance(leaf, Concealed) else leaf)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """`value` itself if no leaf changes."""
    if not isinstance(value, Mapping | list):
        return change(value)
    old = list(value.values() if isinstance(value, Mapping) else value)
    new = [_mapped(item, change) for item in old]
    if all(one is other for one, other in zip(old, new, strict=True)):
        return value
    return dict(zip(value, new, strict=True)) if isinstance(value, Mapping) else new


def _resolved(value: T) -> "asyncio.Future[T]":
    future: asyncio.Future[T] = asyncio.get_event_loop().create_future()
    future.set_result(value)
    return future
