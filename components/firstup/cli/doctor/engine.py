"""The Pulumi CLI, its backend, the Python that it would run, and its plugins."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from firstup._pulumi.project import Project
from firstup.cli.doctor.finding import Finding

OLDEST = (3, 125)
_COMMAND_SECONDS = 60
_FIND = "import sys, importlib.util as u; print(*[name for name in sys.argv[1:] if not u.find_spec(name)])"


class CommandError(Exception):
    """With the last line that the command gave."""


@dataclass(frozen=True)
class Stacks:
    names: list[str]
    current: str | None
    deployed: list[str]
    """Those with a resource beside the stack's own."""

    def __contains__(self, stack: str) -> bool:
        return _is_among(stack, self.names)

    def is_deployed(self, stack: str) -> bool:
        return _is_among(stack, self.deployed)


def _is_among(stack: str, names: list[str]) -> bool:
    # A backend may leave the organization and the project out.
    return any(name.rpartition("/")[2] == stack.rpartition("/")[2] for name in names)


def ask_pulumi(*words: str) -> Any:
    try:
        return json.loads(_run("pulumi", *words, "--json", "--non-interactive") or "null")
    except ValueError:
        raise CommandError(f"`pulumi {words[0]}` gave no JSON") from None


def check_engine() -> Finding:
    install = f"Install Pulumi {'.'.join(map(str, OLDEST))} or later: https://www.pulumi.com/docs/install/"
    try:
        version = _run("pulumi", "version").strip()
    except CommandError as error:
        return Finding("failed", "engine", f"{error}.\n{install}")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
        return Finding("failed", "engine", f"Pulumi {version} is older than any that firstup has run on.\n{install}")
    return Finding("ok", "engine", f"Pulumi {version}")


def list_stacks() -> Stacks:
    listed = ask_pulumi("stack", "ls") or []
    current = next((one["name"] for one in listed if one.get("current")), None)
    deployed = [one["name"] for one in listed if (one.get("resourceCount") or 0) > 1]
    return Stacks([one["name"] for one in listed], current, deployed)


def check_python(project: Project, packages: Sequence[str]) -> Finding:
    """The program may get another Python than this command has."""
    if project.language != "python" or (project.runtime_option("toolchain") or "pip") != "pip":
        return Finding("warning", "python", "not checked: the project's runtime is not Python with pip.")
    if not project.runtime_option("toolchain") and (finding := _check_lock_files(project)):
        return finding
    python = os.environ.get("PULUMI_PYTHON_CMD") or shutil.which("python3") or "python"
    fix = "Run `pip install -r requirements.txt` with that Python"
    fix += "." if Path(python).parent == Path(sys.executable).parent else f", or activate {sys.prefix}."
    if project.virtualenv:
        python, fix = str(project.virtualenv / "bin" / "python"), "Run `pulumi install`."
        if not project.virtualenv.exists():
            return Finding("warning", "python", f"{project.virtualenv} does not exist yet.\n{fix}")
    try:
        missing = _run(python, "-c", _FIND, "pip", "firstup", *packages).split()
    except CommandError as error:
        return Finding("failed", "python", f"{error}.\n{fix}")
    if missing:
        return Finding("failed", "python", f"Pulumi would run {python}, which lacks {', '.join(missing)}.\n{fix}")
    return Finding("ok", "python", python)


def _check_lock_files(project: Project) -> Finding | None:
    """With no `toolchain`, a current engine takes the tool of a lock file in the program's folder or any above it."""
    start = project.program_folder.resolve()
    locks = (folder / f"{tool}.lock" for tool in ("uv", "poetry") for folder in (start, *start.parents))
    if (lock := next(filter(os.path.isfile, locks), None)) is None:
        return None
    seen = f"a current Pulumi runs the program with {lock.stem}, because of {lock}"
    fix = "To use pip instead, set `runtime: {name: python, options: {toolchain: pip}}` in Pulumi.yaml."
    if not shutil.which(lock.stem):
        return Finding("failed", "python", f"{seen}, and `{lock.stem}` is not on PATH.\n{fix}")
    if b'name = "firstup"' not in lock.read_bytes():
        return Finding("failed", "python", f"{seen}, which lacks firstup.\nAdd it with `{lock.stem} add`. {fix}")
    return Finding("warning", "python", f"not checked: {seen}.")


def check_plugins(packages: Sequence[str]) -> Iterator[Finding]:
    try:
        installed = {(one["name"], one["version"]) for one in ask_pulumi("plugin", "ls") or []}
    except CommandError as error:
        yield Finding("failed", "plugins", f"{error}.")
        return
    may_fetch = os.environ.get("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "").lower() not in ("1", "true")
    for plugin in filter(None, map(_plugin_of, packages)):
        name, version = plugin["name"], plugin["version"].removeprefix("v")
        server = f" --server {plugin['server']}" if "server" in plugin else ""
        install = f"Run: pulumi plugin install resource {name} {version}{server}"
        if (name, version) in installed or shutil.which(f"pulumi-resource-{name}"):
            yield Finding("ok", "plugins", f"{name} {version}")
        elif may_fetch:
            yield Finding("warning", "plugins", f"{name} {version} is not installed. Pulumi will fetch it.\n{install}")
        else:
            yield Finding("failed", "plugins", f"{name} {version} is not installed, and fetching is off.\n{install}")


def _plugin_of(package: str) -> dict[str, str] | None:
    found = find_spec(package)
    if not (found and found.origin):
        return None
    return dict(json.loads(Path(found.origin).with_name("pulumi-plugin.json").read_bytes()))


def _run(*command: str) -> str:
    environment = {**os.environ, "PULUMI_SKIP_UPDATE_CHECK": "true"}
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=_COMMAND_SECONDS,
        )
    except FileNotFoundError:
        raise CommandError(f"`{command[0]}` was not found") from None
    except OSError as error:
        raise CommandError(f"`{command[0]}` cannot run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise CommandError(f"`{command[0]} {command[1]}` gave no answer in {_COMMAND_SECONDS}s") from None
    if done.returncode:
        said = " ".join(done.stderr.rpartition("error: ")[2].split())[:400]
        raise CommandError(said.rstrip(".") or f"`{command[0]}` exited with {done.returncode}")
    return done.stdout
