"""What the generators read: the public classes, and the descriptions in their source."""

import ast
import functools
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from typing import Any, TypeGuard, get_args

import pulumi

import firstup
from firstup.spec import Args


def public_names() -> dict[str, Any]:
    """Without the generated dicts, which may be missing or stale while a generator runs."""
    return {name: getattr(firstup, name) for name in dir(firstup) if not name.endswith("Dict")}


def is_args(thing: object) -> TypeGuard[type[Args]]:
    return inspect.isclass(thing) and issubclass(thing, Args)


def public_args() -> list[type[Args]]:
    return [thing for thing in public_names().values() if is_args(thing)]


def components() -> dict[type[Args], type[pulumi.ComponentResource]]:
    """Each component that takes an `Args` class, by that class."""
    names = public_names()
    named = {cls: names.get(title(cls), object) for cls in public_args()}
    return {cls: thing for cls, thing in named.items() if issubclass(thing, pulumi.ComponentResource)}


def title(cls: type[Args]) -> str:
    return cls.__name__.removesuffix("Args")


def nested_args(cls: type[Args]) -> list[type[Args]]:
    """The classes that the fields of `cls` take directly."""

    def within(annotation: Any) -> Iterator[type[Args]]:
        if is_args(annotation):
            yield annotation
        for part in get_args(annotation):
            yield from within(part)

    return list(dict.fromkeys(found for field in cls.model_fields.values() for found in within(field.annotation)))


def summary(thing: object) -> str:
    """The docstring up to its first section, such as `Args:` or `Example:`."""
    return re.split(r"\n\n(?=[A-Z]\w+:\n)", inspect.cleandoc(thing.__doc__ or ""))[0]


def field_notes(cls: type[Args]) -> dict[str, str]:
    """The description of each field, from the class or from the base that pydantic takes the field from."""
    bases = [base for base in reversed(cls.__mro__) if issubclass(base, Args)]
    return {name: note for base in bases for name, note in notes_in(definition(base).body).items()}


@functools.cache
def definition(thing: Any) -> Any:
    """The syntax tree of a class or a function."""
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def notes_in(body: list[ast.stmt]) -> dict[str, str]:
    """The string under each assignment, on one line."""
    notes = {}
    for node, after in itertools.pairwise(body):
        match node, after:
            case (ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]), ast.Expr(ast.Constant(str(note)))):
                notes[name] = " ".join(note.split())
    return notes
