"""Lists of flags in kubeadm's configs. Its present format takes a list of names and values, and most guides do not."""

import json
from collections.abc import Mapping
from typing import Any

from firstup._support.merge import dig, merged

_OF_KUBELET = ("nodeRegistration.kubeletExtraArgs",)
PATHS = {
    "cluster": tuple(f"{part}.extraArgs" for part in ("apiServer", "controllerManager", "scheduler", "etcd.local")),
    "init": _OF_KUBELET,
    "join": _OF_KUBELET,
}
"""By the key of `patches`."""
_FORMS = 'must map each flag to one value, like {v: "2"}, or list them, like [{name: v, value: "2"}] or ["--v=2"].'


def with_listed_flags(key: str, patch: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(patch)
    for path in PATHS.get(key, ()):
        if (given := dig(patch, path)) is not None:
            layer: Any = listed(given)
            for step in reversed(path.split(".")):
                layer = {step: layer}
            result = merged([result, layer])
    return result


def listed(given: Any) -> list[dict[str, str]]:
    """Raises `ValueError` for what cannot be read as flags."""
    if isinstance(given, Mapping):
        return [_flag(name, value) for name, value in given.items()]
    if not isinstance(given, list):
        raise ValueError(_FORMS)
    return [flag for item in given for flag in _item(item)]


def _item(item: Any) -> list[dict[str, str]]:
    if isinstance(item, str):
        name, equals, value = item.partition("=")
        return [_flag(name, value if equals else True)]
    if not isinstance(item, Mapping) or ("name" in item and not item.keys() <= {"name", "value"}):
        raise ValueError(_FORMS)
    return [_flag(item["name"], item.get("value", ""))] if "name" in item else listed(item)


def _flag(name: Any, value: Any) -> dict[str, str]:
    words = name.lstrip("-").split() if isinstance(name, str) else []
    if len(words) != 1 or not isinstance(value, str | int | float | None):
        raise ValueError(_FORMS)
    return {"name": words[0], "value": value or "" if isinstance(value, str | None) else json.dumps(value)}
