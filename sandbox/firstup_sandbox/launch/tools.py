"""Chooses the engine and the real plugins of a run: those of a folder, the user's own, or the sandbox's."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from firstup_sandbox.errors import SandboxError
from firstup_sandbox.install.programs import OWN_ENGINE
from firstup_sandbox.launch import plugin_stubs
from firstup_sandbox.layout import PLUGIN_PREFIX

TOOLS_VARIABLE = "FIRSTUP_TOOLS"
NO_TOOLS = "none"

_KUBERNETES = f"{PLUGIN_PREFIX}kubernetes"
_LANGUAGE_HOSTS = ("pulumi-language-*", f"{PLUGIN_PREFIX}pulumi-*")
_VERSION_SECONDS = 60


@dataclass(frozen=True)
class Tools:
    programs: dict[str, str]
    """The path of each program that takes the place of the sandbox's own, by its name."""
    choice: str
    """The folder's absolute path or `none`. Empty if the programs are the user's own."""
    summary: str


def find_tools(choice: str | os.PathLike[str] | None = None) -> Tools:
    """`choice` is a folder or `none`, and defaults to FIRSTUP_TOOLS. With neither, the user's own are taken.

    Raises:
        SandboxError: if the folder does not exist, or a program in it cannot run.
    """
    choice = os.fspath(choice or os.environ.get(TOOLS_VARIABLE, ""))
    if choice == NO_TOOLS:
        programs = {}
    elif choice:
        choice = str(Path(choice).expanduser().absolute())
        programs = _in_folder(Path(choice))
    else:
        programs = _installed()

    engine = f"its own Pulumi {'.'.join(map(str, OWN_ENGINE))}, which lacks newer features"
    if path := programs.get("pulumi"):
        version = _version_of(path)
        if choice or _numbers(version) >= OWN_ENGINE:
            engine = f"Pulumi {version or 'of unknown version'} ({path})"
            programs = _find(Path(path).resolve().parent, *_LANGUAGE_HOSTS) | programs
        else:
            engine += f" ({programs.pop('pulumi')} {'is older' if version else 'does not run without your HOME'})"
    plugins = [
        f"the real {name.removeprefix(PLUGIN_PREFIX)} plugin ({path})"
        for name, path in programs.items()
        if plugin_stubs.is_provider(name)
    ]
    rest = "stand-ins for the other plugins" if plugins else "stand-ins for all plugins"
    return Tools(programs, choice, f"sandbox: running {'; '.join([engine, *plugins, rest])}")


def _in_folder(folder: Path) -> dict[str, str]:
    cure = f"Name a folder that has pulumi or its plugins, such as the .tools of `make tools`, or say {NO_TOOLS}."
    if not folder.is_dir():
        raise SandboxError(f"The tools folder {folder} does not exist. {cure}")
    programs = _find(folder, "pulumi", "pulumi-language-*", f"{PLUGIN_PREFIX}*")
    for path in programs.values():
        if not Path(path).exists():
            raise SandboxError(f"{path} is a link to a file that is gone. Remove it, or run `make tools` again.")
        if not shutil.which(path):
            raise SandboxError(f"{path} is not executable. Run `chmod +x` on it, or remove it.")
    return programs


def _find(folder: Path, *patterns: str) -> dict[str, str]:
    files = sorted(file for file in folder.glob("*") if any(map(file.match, patterns)))
    # Archives and Windows scripts lie beside the programs, and the Python host runs its own helper.
    return {file.name: str(file) for file in files if not (file.suffix or file.is_dir() or file.name.endswith("-exec"))}


def _installed() -> dict[str, str]:
    """As Pulumi does, a plugin on PATH comes before the installed ones."""
    found = {"pulumi": shutil.which("pulumi"), _KUBERNETES: shutil.which(_KUBERNETES) or _installed_kubernetes()}
    return {name: str(Path(path).absolute()) for name, path in found.items() if path}


def _installed_kubernetes() -> str | None:
    """The version that the SDK asks for, or else the newest of its major version."""
    wanted = next((sdk.version for sdk in plugin_stubs.own_sdks() if sdk.name == "kubernetes"), "")
    home = Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi")
    folders = [
        folder
        for folder in home.glob(f"plugins/resource-kubernetes-v{wanted.partition('.')[0]}.*")
        if shutil.which(folder / _KUBERNETES) and not Path(f"{folder}.partial").exists()
    ]
    best = max(folders, key=lambda folder: (folder.name.endswith(f"-v{wanted}"), _numbers(folder.name)), default=None)
    return str(best / _KUBERNETES) if best else None


def _version_of(engine: str) -> str:
    """Asked under an empty HOME, as in a run, where a version manager's shim may find nothing to start."""
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"HOME": home, "PULUMI_HOME": home, "PULUMI_SKIP_UPDATE_CHECK": "true"}
        try:
            done = subprocess.run(
                [engine, "version"],
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_VERSION_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SandboxError(f"{engine} cannot run: {error}. Fix it, or give `--tools {NO_TOOLS}`.") from None
    found = re.search(r"\d+\.\d+\.\d+\S*", done.stdout)
    return found[0] if found and not done.returncode else ""


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
