"""The config reference: an introduction, then a table of keys for each `Args` class."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pulumi
from pydantic.fields import FieldInfo

from firstup.clusters.args import MAX_NODES
from firstup.config.secrets import REPORTED_BY_CLOUD_DNS, REPORTED_KEYS
from firstup.config.stack import KINDS, classes_of
from firstup.spec import Args, limits
from tools.public import field_notes, is_args, nested_args, public_args, summary, title

_WORDS = {str: "string", int: "integer", float: "number", bool: "boolean", timedelta: "duration", Any: "any"}


def config_reference() -> str:
    kinds = {kind: classes_of(kind)[1] for kind in KINDS}
    template = Path(__file__).with_name("introduction.md").read_text()
    introduction = template.format(
        kinds="\n".join(f"| `{kind}` | {_link(cls)} |" for kind, cls in kinds.items()),
        reported="\n".join(f"| `{kind}` | {_listed(keys)} |" for kind, keys in REPORTED_KEYS.items()),
        reported_by_dns=_listed(REPORTED_BY_CLOUD_DNS),
        items=limits.MAX_ITEMS,
        nodes=MAX_NODES,
        values=limits.MAX_VALUES,
        levels=limits.MAX_LEVELS,
        mebibytes=limits.LONGEST_TEXT // 2**20,
    )
    # Each kind of cluster is followed by what it nests. The classes that only Python takes come last.
    classes = dict.fromkeys(one for cls in (*kinds.values(), *public_args()) for one in _with_nested(cls))
    return "\n".join([introduction, *map(_section, classes)])


def _with_nested(cls: type[Args]) -> list[type[Args]]:
    return [cls, *(one for nested in nested_args(cls) for one in _with_nested(nested))]


def _section(cls: type[Args]) -> str:
    notes = field_notes(cls)
    rows = [
        f"| `{name}` | {_type(field.annotation)}{_most(field)} | {_default(field)} | {notes[name]} |"
        for name, field in sorted(cls.model_fields.items(), key=lambda pair: not pair[1].is_required())
    ]
    header = ["| Key | Type | Default | Description |", "|---|---|---|---|"]
    return "\n".join([f"## {title(cls)}", "", summary(cls), "", *header, *rows, ""])


def _link(cls: type[Args]) -> str:
    return f"[{title(cls)}](#{title(cls).lower()})"


def _type(annotation: Any, *, is_inner: bool = False) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type(parts[0], is_inner=is_inner)
    if origin in (Union, UnionType):
        plain = [part for part in parts if part is not type(None) and get_origin(part) is not pulumi.Output]
        is_input = not is_inner and any(get_origin(part) is pulumi.Output for part in parts)
        return " or ".join(_type(part, is_inner=is_inner) for part in plain) + ("\\*" if is_input else "")
    if origin is Literal:
        return _listed(parts)
    if origin in (dict, Mapping):
        return f"map of {_type(parts[1], is_inner=True)}"
    if origin in (list, tuple, Sequence):
        return f"list of {_type(parts[0], is_inner=True)}"
    return _link(annotation) if is_args(annotation) else _WORDS[annotation]


def _most(field: FieldInfo) -> str:
    return f", up to {most}" if (most := limits.stated_limit(field)) else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True, validated_data={})
    if isinstance(value, Args) or value in (None, "", (), [], {}):
        return ""
    if isinstance(value, tuple | list):
        return f"`[{', '.join(value)}]`"
    if isinstance(value, timedelta):
        return f"`{value.total_seconds() / 60:g}m`"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _listed(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)
