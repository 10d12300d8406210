"""A stack as its caller defines it, validated without the engine."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pulumi
from pydantic import SecretStr

import firstup_policies
from firstup._pulumi.project import NAME, NAME_RULE
from firstup.automation.preload import load_provider_modules
from firstup.config.stack import only_cluster, read_description
from firstup.errors import ConfigError

Program = Callable[[], object] | Mapping[str, Any]
Env = Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Definition:
    """The arguments that `Stack` documents."""

    name: str
    program: Program | None = field(default=None, repr=False)
    project: str = field(kw_only=True)
    config: Mapping[str, Any] = field(default_factory=dict, kw_only=True, repr=False)
    env: Mapping[str, str] = field(default_factory=dict, kw_only=True, repr=False)
    backend: str | None = field(default=None, kw_only=True, repr=False)
    secrets_provider: str | None = field(default=None, kw_only=True, repr=False)
    policy: Mapping[str, Any] = field(default_factory=dict, kw_only=True, repr=False)
    parallel: int | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        for key, pattern in (("name", f"({NAME}/){{0,2}}{NAME}"), ("project", NAME)):
            if not (isinstance(value := getattr(self, key), str) and re.fullmatch(pattern, value)):
                raise ConfigError.at(key, NAME_RULE)
        if not (self.program is None or callable(self.program) or isinstance(self.program, Mapping)):
            raise ConfigError.at("program", "must be a function, or a mapping with the keys of `firstup:cluster`.")
        if self.parallel is not None and (type(self.parallel) is not int or self.parallel < 1):
            raise ConfigError.at("parallel", "must be a whole number of 1 or more.")
        checked_env(self.env)
        plain_config(self)
        policy_config(self)


def checked_env(env: Env) -> Env:
    for key, value in env.items():
        if not isinstance(value, str):
            raise ConfigError.at(f"env.{key}", "must be a string.")
    return env


def checked_options(target: Sequence[str] | None, packs: Sequence[str | Path] = (), **flags: bool) -> dict[str, Any]:
    """Arguments for a method of Pulumi's `Stack`."""
    # Pulumi would take an empty list for every resource.
    if target is not None and (isinstance(target, str) or not target):
        raise ConfigError.at("target", "must be a list of one or more URNs.")
    if isinstance(packs, str | Path):
        raise ConfigError.at("policy_packs", "must be a list of folders.")
    folders = [str(Path(pack).absolute()) for pack in packs]
    return {"target": target, **flags, **({"policy_packs": folders} if folders else {})}


def plain_config(stack: Definition) -> dict[str, Any]:
    """The config that is not secret, as plain data under full keys."""
    plain = {}
    for key, value in stack.config.items():
        try:
            if not isinstance(value, SecretStr):
                plain[key if ":" in key else f"{stack.project}:{key}"] = json.loads(json.dumps(value))
        except (TypeError, ValueError):
            raise ConfigError.at(f"config.{key}", "must be JSON data, or one SecretStr as the whole value.") from None
    return plain


def policy_config(stack: Definition) -> firstup_policies.Config:
    try:
        return firstup_policies.Config.parse(dict(stack.policy))
    except firstup_policies.InputError as error:
        raise ConfigError.at("policy", str(error)) from None


def function_of(stack: Definition) -> Callable[[], Any]:
    """The program to run. A bad description fails here, before the engine starts."""
    description = stack.program
    if description is None:
        raise ConfigError.at("program", "is needed for a preview or an `up`. Give a function or a description.")
    load_provider_modules()
    if not isinstance(description, Mapping):
        return description
    # An Output can be made only inside a program, so a description with secrets is validated in the preview.
    secrets: list[str] = []
    _with_secrets(description, secrets.append)
    if not secrets:
        read_description(description, where="cluster")

    def declare_cluster() -> None:
        cluster = only_cluster(_with_secrets(description, pulumi.Output.secret), where="cluster")
        for name, value in cluster.outputs.items():
            pulumi.export(name, value)

    return declare_cluster


def _with_secrets(value: Any, wrap: Callable[[str], object]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_secrets(item, wrap) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_secrets(item, wrap) for item in value]
    return wrap(value.get_secret_value()) if isinstance(value, SecretStr) else value
