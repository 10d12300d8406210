"""Property values as the engine sends them."""

from typing import Any

from google.protobuf import json_format, struct_pb2

Properties = dict[str, Any]

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
_SIGNATURE, _SECRET = "4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"
_UNKNOWNS = {
    UNKNOWN,
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
}


def decode(struct: struct_pb2.Struct) -> Properties:
    """A null stays only in a release's `values`, where it removes a default of the chart."""
    given = json_format.MessageToDict(struct)
    return {key: _plain(item, keeps_nulls=key == "values") for key, item in given.items() if item is not None}


def encode(properties: Properties) -> struct_pb2.Struct:
    struct = struct_pb2.Struct()
    struct.update(properties)
    return struct


def secret(value: object) -> Properties:
    return {_SIGNATURE: _SECRET, "value": value}


def has_unknown(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(has_unknown, value.values()))
    return any(map(has_unknown, value)) if isinstance(value, list) else value == UNKNOWN


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, or None. Whatever lies inside an unknown is unknown."""
    for key in path.split("."):
        if value == UNKNOWN:
            break
        value = value.get(key) if isinstance(value, dict) else None
    return value


def merge(base: Properties, over: Properties) -> Properties:
    merged = dict(base)
    for key, value in over.items():
        both_nest = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both_nest else value
    return merged


def pick(source: Properties, *keys: str) -> Properties:
    return {key: source[key] for key in keys if source.get(key) is not None}


def changed_keys(old: Properties, new: Properties) -> list[str]:
    return sorted(key for key in {*old, *new} if not key.startswith("__") and old.get(key) != new.get(key))


def drifted(wanted: Any, live: Any) -> Any:
    """`wanted`, with each part that the live object contradicts set to the live value. For a refresh."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return {key: drifted(value, live[key]) if key in live else value for key, value in wanted.items()}
    if isinstance(wanted, list) and isinstance(live, list):
        return wanted if all(any(drifted(item, other) == item for other in live) for item in wanted) else live
    return live


def _plain(value: Any, *, keeps_nulls: bool = False) -> Any:
    if isinstance(value, dict):
        if value.get(_SIGNATURE) == _SECRET:
            return _plain(value["value"], keeps_nulls=keeps_nulls)
        kept = {key: item for key, item in value.items() if keeps_nulls or item is not None}
        return {key: _plain(item, keeps_nulls=keeps_nulls) for key, item in kept.items()}
    if isinstance(value, list):
        return [_plain(item, keeps_nulls=keeps_nulls) for item in value]
    if isinstance(value, str) and value in _UNKNOWNS:
        return UNKNOWN
    return int(value) if isinstance(value, float) and value.is_integer() else value
