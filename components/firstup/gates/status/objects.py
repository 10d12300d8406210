"""Reading and describing the fields that Kubernetes objects share."""

from collections.abc import Mapping
from typing import Any

Object = Mapping[str, Any]


def condition(item: Object, kind: str) -> Object:
    """The condition of that type, or an empty mapping."""
    conditions = (item.get("status") or {}).get("conditions") or []
    return next((found for found in conditions if found.get("type") == kind), {})


def is_true(item: Object, kind: str) -> bool:
    return condition(item, kind).get("status") == "True"


def is_leaving(item: Object) -> bool:
    return bool(item["metadata"].get("deletionTimestamp"))


def absence(title: str, item: Object | None) -> str:
    """What is seen of an object that is missing or leaving."""
    return f"{title} {'does not exist' if item is None else 'is being deleted'}"


def unseen_change(title: str) -> str:
    return f"{title} has a change that its controller has not seen yet"
