"""Current cloud keys for a gate that is being deleted, whose own are those of the run that last changed it.

The engine checks every gate that the program declares before it deletes any, and in the same process.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from firstup.gates.edits import is_blank

_KEYS = ("accessKey", "secretKey", "token", "webIdentityToken")

_current: dict[str, list[Any]] = {}


def note_keys(access: Any) -> None:
    """Of a gate that the program declares."""
    for _, place, settings in _clusters_in(access):
        if settings not in (seen := _current.setdefault(place, [])):
            seen.append(settings)


def with_current_keys(access: Any) -> Any:
    """With the keys that another gate has for the same cluster and otherwise the same settings."""
    renewed = {
        cloud: seen[0]
        for cloud, place, settings in _clusters_in(access)
        if (seen := _current.get(place)) and settings not in seen
    }
    return {**access, **renewed} if renewed else access


def _clusters_in(access: Any) -> Iterator[tuple[str, str, Any]]:
    """Each cloud's part that names a cluster: its key, what it is apart from its keys, and itself."""
    for cloud, settings in access.items() if isinstance(access, Mapping) else ():
        if isinstance(settings, Mapping) and not is_blank(settings.get("cluster")):
            yield cloud, json.dumps([cloud, _without_keys(settings)], sort_keys=True, default=str), settings


def _without_keys(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    return {key: _without_keys(item) for key, item in value.items() if key not in _KEYS}
