"""A stack's config, read and validated by the code that a deployment runs."""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pulumi
import yaml

from firstup._pulumi import project
from firstup._pulumi.offline import Evaluation, evaluate
from firstup._pulumi.project import Project, ZeroLed
from firstup.cli.doctor.engine import CommandError, ask_pulumi
from firstup.cli.doctor.finding import Finding
from firstup.config.stack import CONFIG_KEY, configured_description, read_description
from firstup.errors import FirstupError
from firstup.spec import Args, Invalid
from firstup.spec.limits import leaves, with_leaves

_LONGEST_VARIABLE = 128 * 1024  # Linux's limit
_PLACEHOLDERS = ("example.com", "example.net", "example.org")


class UnreadableError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


@dataclass(frozen=True)
class Settings:
    """Config as the engine hands it to a program."""

    project: str
    stack: str
    values: dict[str, str] = field(repr=False)
    secret_keys: list[str]

    def evaluate(self, program: Any) -> Evaluation:
        return evaluate(
            program, project=self.project, stack=self.stack, config=self.values, secret_keys=self.secret_keys
        )

    def identity(self, identity_of: Callable[[Any], pulumi.Output[Any]]) -> dict[str, Any]:
        """Whom gates would act as, under the default provider."""
        return dict(self.evaluate(lambda: identity_of(pulumi.runtime.get_root_resource())).result)


@dataclass(frozen=True)
class Described:
    kind: str
    args: Args


def from_engine(home: Project, stack: str) -> Settings:
    try:
        found = ask_pulumi("config", "--show-secrets", f"--stack={stack}") or {}
    except CommandError as error:
        # `pulumi up` would ask for it.
        needs_passphrase = "passphrase must be set" in str(error)
        raise UnreadableError(Finding("warning" if needs_passphrase else "failed", "config", f"{error}.")) from None
    values = {key: one.get("value", "") for key, one in found.items()}
    return Settings(str(home.settings.get("name")), stack, values, [key for key in found if found[key].get("secret")])


def from_files(home: Project, stack: str) -> Settings:
    """For a stack that the backend does not have yet."""
    name, file = str(home.settings.get("name")), home.stack_file(stack)
    shared = home.settings.get("config") or {}
    config = {
        key: one.get("value", one.get("default")) if isinstance(one, dict) else one for key, one in shared.items()
    }
    try:
        stored = (project.read(file) if file else None) or {}
        config |= stored.get("config") or {}
        found = dict(leaves(config))
    except (OSError, yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError) as error:
        # PyYAML's own message quotes the line.
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
        cause = str(error) if isinstance(error, Invalid) else f"is not a stack's YAML{line}. Fix it."
        raise UnreadableError(Finding("failed", "config", f"{file} {cause}")) from None
    if "environment" in stored or any(path[-1] == "secure" for path in found):
        message = "not checked: only Pulumi can read its secrets and environments, once the stack exists."
        raise UnreadableError(Finding("warning", "config", message))
    config = with_leaves(config, {path: _number(value) for path, value in found.items() if isinstance(value, ZeroLed)})
    values = {
        key if ":" in key else f"{name}:{key}": value
        if isinstance(value, str)
        else json.dumps(value, default=str, sort_keys=True)
        for key, value in config.items()
        if value is not None
    }
    return Settings(name, stack, values, [])


def check_config(settings: Settings, home: Project) -> tuple[Described | None, list[Finding]]:
    program = home.program_folder / "__main__.py"
    is_needed = program.is_file() and b"cluster_from_config" in program.read_bytes()
    if CONFIG_KEY not in settings.values and not is_needed:
        return None, [Finding("warning", "config", f"not checked: the stack has no {CONFIG_KEY}.")]
    found: list[Described] = []
    try:
        with contextlib.chdir(home.program_folder):
            warnings = settings.evaluate(lambda: found.append(described())).warnings
    except FirstupError as error:
        return None, [Finding("failed", "config", str(error))]
    (cluster,) = found
    findings = [Finding("warning", "config", message) for message in [*warnings, *_doubts(settings)]]
    return cluster, [Finding("ok", "config", f"{CONFIG_KEY} is valid"), *findings]


def described() -> Described:
    """Call it inside an evaluation."""
    _, kind, args = read_description(configured_description(), where=CONFIG_KEY)
    return Described(kind, args)


def is_placeholder(name: str) -> bool:
    return any(f".{name}".endswith(f".{domain}") for domain in _PLACEHOLDERS)


def _doubts(settings: Settings) -> Iterator[str]:
    if len(json.dumps(settings.values)) > _LONGEST_VARIABLE:
        yield "is over 128 KiB, which Pulumi may be unable to pass to the program. Move manifests to files."
    if "registry.example.com" in settings.values[CONFIG_KEY]:
        yield "registry.example.com exists only in the sandbox. On a real cloud, delete the keys that go with it."


def _number(digits: str) -> int:
    return int(digits, 10 if {"8", "9"} & set(digits) else 8)
