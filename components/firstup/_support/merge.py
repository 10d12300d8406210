"""Nested dicts."""

from collections.abc import Mapping, Sequence
from typing import Any


def merged(layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Mappings key by key, anything else whole."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            are_both_maps = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged([result[key], value]) if are_both_maps else value
    return result


def dig(found: Any, path: str) -> Any:
    """What is at a dotted path, or None."""
    for step in path.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    return found


def nested(path: str, value: Any) -> dict[str, Any]:
    """A mapping with `value` at a dotted path."""
    first, _, rest = path.partition(".")
    return {first: nested(rest, value) if rest else value}
