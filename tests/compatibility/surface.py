"""Everything that a user's program or script can name, one fact to a line.

A line that starts with `requires` may not be added to something that exists. No other line may be taken away.
"""

import dataclasses
import inspect
import typing

import pydantic
import typer

import firstup
import firstup_policies
import firstup_sandbox
from firstup import automation, timeline
from firstup.cli import check
from firstup.cli.app import app
from firstup.config.stack import KINDS as CLUSTER_KINDS
from firstup.gates.kinds import KINDS
from firstup_policies.rules import RULES


def current():
    lines = {f"rule {name}" for name in RULES} | {f"gate kind {kind}" for kind in KINDS}
    lines |= {f"cluster kind {kind}" for kind in CLUSTER_KINDS}
    lines |= {f"command firstup check {flag}" for action in check._parser()._actions for flag in action.option_strings}
    lines |= set(_command("firstup", typer.main.get_command(app)))
    models = set()
    for module in (firstup, automation, timeline, firstup_policies, firstup_sandbox):
        for name in module.__all__:
            lines |= set(_public(f"{module.__name__}.{name}", getattr(module, name), models))
    return lines


def _command(path, command):
    yield f"command {path}"
    for option in command.params:
        yield from (f"command {path} {flag}" for flag in option.opts if flag.startswith("-"))
        if option.required:
            yield f"requires command {path} : {option.name}"
    for name, child in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", child)


def _public(path, thing, models):
    yield path
    if not inspect.isclass(thing):
        yield from _parameters(path, thing) if inspect.isroutine(thing) else ()
    elif issubclass(thing, pydantic.BaseModel):
        yield from _keys(thing, models)
    elif not typing.is_typeddict(thing):  # Its keys are those of its `Args` class.
        ours = [base for base in thing.__mro__ if base.__module__.startswith("firstup")]
        if any("__init__" in vars(base) for base in ours):
            yield from _parameters(path, thing)
        if issubclass(thing, Exception):
            yield from (f"{path} is a {base.__name__}" for base in ours[1:])
        names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
        names |= {field.name for field in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else set()
        for name in (name for name in names if not name.startswith("_")):
            yield f"{path}.{name}"
            if inspect.isroutine(member := getattr(thing, name, None)):
                yield from _parameters(f"{path}.{name}", member)


def _parameters(path, function):
    given = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, one in enumerate(given):
        yield f"{path}({'**' if one.kind is one.VAR_KEYWORD else one.name})"
        if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD):
            yield f"{path}({one.name}) is at {position}"
        if one.default is one.empty and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL):
            yield f"requires {path} : {one.name}"


def _keys(model, seen):
    if model in seen:
        return
    seen.add(model)
    yield f"keys {model.__name__}"
    for name, field in model.model_fields.items():
        yield f"keys {model.__name__}.{name}"
        if field.is_required():
            yield f"requires keys {model.__name__} : {name}"
        for part in _parts(field.annotation):
            if inspect.isclass(part) and issubclass(part, pydantic.BaseModel):
                yield from _keys(part, seen)
            elif typing.get_origin(part) is typing.Literal:
                yield from (f"keys {model.__name__}.{name} = {choice}" for choice in typing.get_args(part))


def _parts(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _parts(argument)
