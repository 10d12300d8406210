"""YAML with the meaning that kubectl gives it, where that differs from PyYAML's."""

import math
import re
from collections.abc import Iterator
from typing import Any

import yaml

_TAG = "tag:yaml.org,2002:"
_TRUE = ("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE")
_FALSE = ("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(?P<octal>0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


class _Loader(yaml.SafeLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        is_plain = kind is yaml.ScalarNode and implicit[0]
        return "!plain" if is_plain and tag not in (f"{_TAG}null", f"{_TAG}merge") else tag

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """A key of JSON is text."""
        self.flatten_mapping(node)
        return {_as_key(key): value for key, value in self.construct_pairs(node, deep)}


def _plain(text: str) -> bool | int | float | str:
    """Dates and times of day, such as `22:30`, stay text."""
    if text in _TRUE or text in _FALSE:
        return text in _TRUE
    digits = text if text.startswith(("_", ".")) else text.replace("_", "")
    if found := _INTEGER.fullmatch(digits):
        return int(digits, 8 if found["octal"] else 0)
    return float(digits) if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)) else text


def _as_key(key: Any) -> str:
    if not isinstance(key, str | int | float):
        raise yaml.YAMLError
    return str(key).lower() if isinstance(key, bool) else f"{key:g}" if isinstance(key, float) else str(key)


_Loader.add_constructor("!plain", lambda _loader, node: _plain(node.value))


def documents(text: str | bytes) -> Iterator[Any]:
    return yaml.load_all(text, _Loader)
