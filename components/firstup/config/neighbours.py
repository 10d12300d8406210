"""Keys that have landed beside the cluster's description. Ignored, they would drop a pool or a protection."""

import re
from collections.abc import Collection
from pathlib import Path

import pulumi

from firstup._pulumi.project import Project
from firstup.errors import ConfigError, Problem
from firstup.spec.spelling import match_choice


def refuse_flattened_paths(config_key: str) -> None:
    for key in pulumi.runtime.config.CONFIG.get():
        if key.startswith((f"{config_key}.", f"{config_key}[")):
            fix = "Remove it with `pulumi config rm`, and set it again with `pulumi config set --path`."
            raise ConfigError.at(key, f"is a key of its own, outside {config_key}. {fix}")


def refuse_strays(config_key: str, cluster_keys: Collection[str]) -> None:
    """The project's namespace is also the program's, so there only the name of a cluster's key is suspect."""
    own, suspects = pulumi.get_project(), [*cluster_keys, config_key.partition(":")[2]]
    problems = []
    for key in pulumi.runtime.config.CONFIG.get():
        space, _, name = key.partition(":")
        is_suspect = space == "firstup" or (space == own and match_choice(name, suspects) in suspects)
        if key != config_key and is_suspect and not _is_the_programs(key, name):
            fix = f"Move it under {config_key}. If your program reads it, declare it under `config` in Pulumi.yaml."
            problems.append(Problem(key, f"firstup does not read this key. {fix}"))
    if problems:
        raise ConfigError(problems)


def _is_the_programs(key: str, name: str) -> bool:
    """Whether the project declares the key, or its program reads it."""
    project = Project.here()
    if not {key, name}.isdisjoint(project.settings.get("config") or ()):
        return True
    reading = re.compile(rf"\.(get|require)\w*\(\s*[\"']{re.escape(name)}[\"']".encode())
    sources = (file.read_bytes() for file in _modules(project.program_folder))
    return any(b"Config" in source and reading.search(source) for source in sources)


def _modules(folder: Path) -> list[Path]:
    return [file for pattern in ("*.py", "*/*.py") for file in folder.glob(pattern) if file.is_file()]
