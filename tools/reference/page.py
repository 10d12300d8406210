"""The manual's page on config."""

import ast
import inspect
import itertools
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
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

_WORDS = {str: "text", int: "number", float: "number", bool: "true/false", timedelta: "duration", Any: "any"}


def config_reference() -> str:
    queue: list[type[Args]] = [classes_of(kind)[1] for kind in KINDS]
    sections = []
    for cls in queue:
        found: list[type[Args]] = []
        notes = field_notes(cls)
        rows = [
            f"| `{name}` | {_type(field.annotation, found)}{_most(field)} | {_default(field)} | {notes.get(name, '')} |"
            for name, field in cls.model_fields.items()
        ]
        queue += [other for other in dict.fromkeys(found) if other not in queue]
        summary = [inspect.cleandoc(cls.__doc__), ""] if cls.__doc__ else []
        header = ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
        sections.append("\n".join([f"## {_title(cls)}", "", *summary, *header, *rows, ""]))
    introduction = (
        Path(__file__)
        .with_name("introduction.md")
        .read_text()
        .format(
            kinds=_listed(KINDS),
            reported="\n".join(f"| `{kind}` | {_listed(keys)} |" for kind, keys in REPORTED_KEYS.items()),
            reported_by_dns=_listed(REPORTED_BY_CLOUD_DNS),
            items=limits.MAX_ITEMS,
            nodes=MAX_NODES,
            values=limits.MAX_VALUES,
            levels=limits.MAX_LEVELS,
            mebibytes=limits.LONGEST_TEXT // 2**20,
        )
    )
    return "\n".join([introduction, *sections])


def _title(cls: type) -> str:
    return cls.__name__.removesuffix("Args")


def _type(annotation: Any, found: list[type[Args]], *, is_inner: bool = False) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type(parts[0], found, is_inner=is_inner)
    if origin in (Union, UnionType):
        plain = [part for part in parts if part is not type(None) and get_origin(part) is not pulumi.Output]
        is_input = not is_inner and any(get_origin(part) is pulumi.Output for part in parts)
        return " or ".join(_type(part, found, is_inner=is_inner) for part in plain) + ("\\*" if is_input else "")
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in parts)
    if origin in (dict, Mapping):
        return f"map of {_type(parts[1], found, is_inner=True)}"
    if origin in (list, tuple, Sequence):
        return f"list of {_type(parts[0], found, is_inner=True)}"
    if inspect.isclass(annotation) and issubclass(annotation, Args):
        found.append(annotation)
        return f"[{_title(annotation)}](#{_title(annotation).lower()})"
    return _WORDS.get(annotation, "text")


def _most(field: FieldInfo) -> str:
    return f", up to {most}" if (most := limits.stated_limit(field)) else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.default
    if field.default_factory or value in (None, "", (), {}):
        return ""
    if isinstance(value, tuple | list):
        value = ", ".join(value)
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def field_notes(cls: type[Args]) -> dict[str, str]:
    """The string under each field, in the class and its bases."""
    return {name: note for base in reversed(cls.__mro__) if issubclass(base, Args) for name, note in _own_notes(base)}


def _own_notes(cls: type) -> Iterator[tuple[str, str]]:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    for field, after in itertools.pairwise(getattr(definition, "body", [])):
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
            yield ast.unparse(field.target), " ".join(ast.literal_eval(after.value).split())


def _listed(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)
