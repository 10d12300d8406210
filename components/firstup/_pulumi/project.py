"""What only the project's own files can tell a program."""

import itertools
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pulumi
import yaml

from firstup.errors import FirstupError

NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}"
"""Of a project or a stack."""
NAME_RULE = "must be up to 100 letters, digits, `_`, `-` and `.`, and start with none of the last two."

_EXTENSIONS = ("yaml", "yml", "json")
_PROCESSES = Path("/proc")
_LEVELS_BELOW_THE_ENGINE = 3  # the language host, a toolchain such as uv, and the program


class ZeroLed(str):
    """Digits with a leading zero and no quotes, which Pulumi reads as another number."""


class YesOrNo(str):
    """A word like `no` or `on` without quotes: text to Pulumi, and true or false to Helm and kubectl."""


class _Loader(yaml.SafeLoader):
    """Reads scalars as Pulumi does, by YAML 1.2: `no` and `1:30` are text. So are keys and dates, here."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        return {str(key.value): self.construct_object(value, deep) for key, value in node.value}


for _tag, _pattern in {
    "!zero-led": r"0[0-9]+",
    "!yes-or-no": "y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF",
    "tag:yaml.org,2002:bool": "true|True|TRUE|false|False|FALSE",
    "tag:yaml.org,2002:null": "~|null|Null|NULL|",
    "tag:yaml.org,2002:merge": "<<",
    "tag:yaml.org,2002:int": r"[-+]?(0|[1-9][0-9_]*|0x[0-9a-fA-F]+)",
    "tag:yaml.org,2002:float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?",
}.items():
    _Loader.add_implicit_resolver(_tag, re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor("!zero-led", lambda _loader, node: ZeroLed(node.value))
_Loader.add_constructor("!yes-or-no", lambda _loader, node: YesOrNo(node.value))


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: dict[str, Any]
    """Empty if there is no project here, or its file cannot be read."""

    @classmethod
    def here(cls) -> "Project":
        start = Path.cwd()
        file = next(filter(None, (find_file(folder, "Pulumi") for folder in (start, *start.parents))), None)
        return cls(file.parent if file else start, _read_or_empty(file))

    @classmethod
    def required(cls) -> "Project":
        """For a command, which has no use for a project that Pulumi would refuse."""
        project = cls.here()
        if not (file := find_file(project.folder, "Pulumi")):
            raise FirstupError(
                "there is no Pulumi.yaml here or above. Go to a project, or make one with `firstup init`."
            )
        if not project.language:
            raise FirstupError(f"{file} is not a project that names a runtime. Fix it first.")
        return project

    @property
    def language(self) -> Any:
        runtime = self.settings.get("runtime")
        return runtime.get("name") if isinstance(runtime, dict) else runtime

    def runtime_option(self, name: str) -> Any:
        runtime = self.settings.get("runtime")
        return (runtime.get("options") or {}).get(name) if isinstance(runtime, dict) else None

    @property
    def virtualenv(self) -> Path | None:
        given = self.runtime_option("virtualenv")
        return self.folder / str(given) if given else None

    @property
    def program_folder(self) -> Path:
        """Where the program runs, and its relative paths start."""
        main = self.folder / str(self.settings.get("main") or "")
        return main if main.is_dir() else self.folder

    @property
    def stacks_folder(self) -> Path:
        return self.folder / str(self.settings.get("stackConfigDir") or "")

    @property
    def stacks(self) -> list[str]:
        """Those that have a file."""
        return sorted({file.stem.removeprefix("Pulumi.") for file in self.stacks_folder.glob("Pulumi.*.y*ml")})

    def stack_file(self, stack: str) -> Path | None:
        return find_file(self.stacks_folder, f"Pulumi.{stack.rpartition('/')[2]}")


def plugins_can_run(command: str) -> bool:
    """Whether a plugin would find `command`. A project's `virtualenv` is on the program's PATH, not on theirs."""
    folders = os.environ.get("PATH", "").split(os.pathsep)
    if Project.here().virtualenv and Path(folders[0]) == Path(sys.executable).parent:
        folders = folders[1:]
    return shutil.which(command, path=os.pathsep.join(folders)) is not None


def stack_file() -> dict[str, Any]:
    """The stack's settings as stored, with their `secure` marks. Empty if the file cannot be found."""
    file = _chosen_config_file() or Project.here().stack_file(pulumi.get_stack())
    return _read_or_empty(file if file and file.is_file() else None)


def _chosen_config_file() -> Path | None:
    """What `--config-file` names. The engine does not pass it on, but Linux shows the engine's arguments."""
    try:
        if not (engine := _engine_process()):
            return None
        words = os.fsdecode((engine / "cmdline").read_bytes()).split("\0")
    except OSError:
        return None
    chosen = os.environ.get("PULUMI_OPTION_CONFIG_FILE")
    for word, following in itertools.pairwise(words):
        flag, has_value, value = word.partition("=")
        if flag == "--config-file":
            chosen = value if has_value else following
    return engine / "cwd" / chosen if chosen else None


def _engine_process() -> Path | None:
    process = _PROCESSES / str(os.getppid())
    for _ in range(_LEVELS_BELOW_THE_ENGINE):
        status = dict(line.partition(":\t")[::2] for line in os.fsdecode((process / "status").read_bytes()).split("\n"))
        if status["Name"] == "pulumi":
            return process
        process = _PROCESSES / status["PPid"]
    return None


def find_file(folder: Path, stem: str) -> Path | None:
    return next((file for extension in _EXTENSIONS if (file := folder / f"{stem}.{extension}").is_file()), None)


def read(file: Path) -> Any:
    """Raises `OSError` or `yaml.YAMLError`."""
    return yaml.load(file.read_bytes(), _Loader)


def _read_or_empty(file: Path | None) -> dict[str, Any]:
    try:
        found = read(file) if file else None
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return {}
    return found if isinstance(found, dict) else {}
