"""Puts the language hosts, and a stub for each provider's plugin, where Pulumi looks for them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from firstup_sandbox.install.programs import OWN_ENGINE
from firstup_sandbox.layout import PLUGIN_PREFIX, Settings
from firstup_sandbox.scaleway import account

_STUB = Path(__file__).with_name("stub.py")
_OWN_VERSION = "{}.{}.0".format(*OWN_ENGINE)


@dataclass(frozen=True)
class Sdk:
    name: str
    version: str
    """Empty for any."""
    folder: str


def sdks_in(import_folders: Iterable[Path]) -> Iterator[Sdk]:
    for folder in import_folders:
        for manifest in folder.glob("*/pulumi-plugin.json"):
            described = json.loads(manifest.read_text())
            name, version = described.get("name"), described.get("version", "").removeprefix("v")
            if described.get("resource") and name:
                yield Sdk(name, version, str(manifest.parent))
        # SDKs from before 2022 have no such file.
        for package in (provider.parent for provider in folder.glob("pulumi_*/provider.py")):
            if not (package / "pulumi-plugin.json").exists():
                yield Sdk(package.name.removeprefix("pulumi_").replace("_", "-"), "", str(package))


def own_sdks() -> list[Sdk]:
    return list(sdks_in(map(Path, sys.path)))


def is_provider(program: str) -> bool:
    """The hosts of dynamic providers are named like plugins, and belong to a language."""
    return program.startswith(PLUGIN_PREFIX) and not program.startswith(f"{PLUGIN_PREFIX}pulumi-")


def install_all(settings: Settings) -> None:
    install(settings, sdks := own_sdks())
    on_path = settings.folder("bin")
    for program, path in settings.tools.items():
        if not is_provider(program):
            if program != "pulumi":
                (on_path / program).symlink_to(path)
        elif (name := program.removeprefix(PLUGIN_PREFIX)) not in [sdk.name for sdk in sdks]:
            install(settings, [Sdk(name, "", "")])
    _install_own_python_host(settings)


def install(settings: Settings, sdks: Iterable[Sdk]) -> None:
    for sdk in sdks:
        program = f"{PLUGIN_PREFIX}{sdk.name}"
        if not sdk.version:  # Only on PATH does a plugin serve any version.
            _write_stub(settings, settings.folder("bin") / program, sdk)
        elif not (stub := _in_cache(settings, program, sdk.version)).exists():
            _write_stub(settings, stub, sdk)
            if shutil.which(program):  # Pulumi would prefer that one to the stub.
                _write_stub(settings, settings.folder("bin") / program, sdk)


def install_for_other_language(settings: Settings) -> None:
    """Such a program's SDKs are not ours to read, but its language host names their plugins."""
    about = subprocess.run([settings.program("pulumi"), "about", "--json"], capture_output=True, check=False)
    needed = (json.loads(about.stdout).get("plugins") or []) if about.returncode == 0 else []
    folders = {plugin["name"]: "" for plugin in needed if plugin.get("kind") != "language"}
    folders |= {sdk.name: sdk.folder for sdk in own_sdks()}
    install(settings, (Sdk(name, "", folder) for name, folder in folders.items() if re.fullmatch(r"[\w-]+", name)))


def _install_own_python_host(settings: Settings) -> None:
    for program in ("pulumi-language-python", f"{PLUGIN_PREFIX}pulumi-python"):
        if program in settings.tools:
            continue
        if "pulumi" in settings.tools:
            # An engine looks in its cache last, so one that is started by a script still finds its own hosts first.
            place = _in_cache(settings, program, _OWN_VERSION)
        else:
            place = settings.folder("bin") / program
        place.symlink_to(settings.program(program))
    if "pulumi" in settings.tools:  # An engine of the sandbox's own age runs packs through this one.
        shim = "pulumi-analyzer-policy-python"
        _in_cache(settings, shim, _OWN_VERSION).symlink_to(settings.program(shim))


def _in_cache(settings: Settings, program: str, version: str) -> Path:
    return settings.folder("home", ".pulumi", "plugins", f"{program.removeprefix('pulumi-')}-v{version}") / program


def _write_stub(settings: Settings, file: Path, sdk: Sdk) -> None:
    real = settings.tools.get(f"{PLUGIN_PREFIX}{sdk.name}")
    plugin = {**asdict(sdk), "real": real, "socket": settings.plugin_socket, "trust": str(settings.trusted)}
    if real and sdk.name == "scaleway":
        plugin["swap"] = [account.VARIABLES, account.plugin_variables(settings.folder("etc"))]
    write_script(file, f'exec {shlex.join([sys.executable, "-IS", str(_STUB), json.dumps(plugin)])} "$@"')


def write_script(file: Path, line: str) -> None:
    draft = file.with_name(f".{os.getpid()}")
    draft.write_text(f"#!/bin/sh\n{line}\n")
    draft.chmod(0o755)
    draft.replace(file)
