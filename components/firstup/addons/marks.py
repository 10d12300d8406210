"""The annotations that say which Pulumi resource installed an object.

An object keeps its marks when its resource gets another name, so they are how a move finds the old one.
"""

import json
from typing import NamedTuple

from firstup.kube.objects import Object

CREATED_AS = "firstup.io/created-as"
"""Applied with the object, and never changed, since that would apply the whole object again."""
ALSO_KNOWN_AS = "firstup.io/also-known-as"
"""Patched in before the resource takes another name. It only grows: a failed run may leave any of them in the state."""


class Holder(NamedTuple):
    urn: str
    provider: str

    @property
    def stack(self) -> str:
        stack, project = self.urn.removeprefix("urn:pulumi:").split("::")[:2]
        return f"{project}/{stack}"


def annotations_of(item: Object | None) -> Object:
    return (item["metadata"].get("annotations") or {}) if item else {}


def holders_of(item: Object | None, keys: tuple[str, ...] = (CREATED_AS, ALSO_KNOWN_AS)) -> list[Holder]:
    return [holder for key in keys for holder in _parse(annotations_of(item).get(key, "[]"))]


def as_text(holders: list[Holder]) -> str:
    return json.dumps(holders)


def _parse(text: str) -> list[Holder]:
    try:
        return [Holder(urn, str(provider)) for urn, provider in json.loads(text) if urn.count("::") >= 3]
    except (ValueError, TypeError, AttributeError):
        return []
