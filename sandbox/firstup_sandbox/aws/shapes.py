"""Holds a request against the lengths and choices in botocore's model, which clients do not check."""

from collections.abc import Iterator
from typing import Any


def violations(shape: Any, value: Any, path: str) -> Iterator[str]:
    limits = shape.metadata
    if shape.type_name == "structure" and isinstance(value, dict):
        for name in value.keys() & shape.members.keys():
            yield from violations(shape.members[name], value[name], f"{path}.{name}".lstrip("."))
    elif shape.type_name == "list" and isinstance(value, list):
        for item in value:
            yield from violations(shape.member, item, path)
    elif shape.type_name == "map" and isinstance(value, dict):
        for key, item in value.items():
            yield from violations(shape.key, key, path)
            yield from violations(shape.value, item, f"{path}.{key}")
    elif shape.type_name == "string" and isinstance(value, str):
        if len(value) < limits.get("min", 0):
            yield f"{path} must have a length of at least {limits['min']}"
        if value not in limits.get("enum", [value]):
            yield f"{path} must be one of {', '.join(limits['enum'])}"
    if isinstance(value, str | list | dict) and len(value) > limits.get("max", len(value)):
        yield f"{path} must have a length of at most {limits['max']}"
