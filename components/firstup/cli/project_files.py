"""Writes a new Pulumi project for firstup, and never overwrites a file."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import typer

from firstup.cli.failing import refuse

_SCHEMA = "firstup.schema.json"
# A project of such a name would share its config's prefix with a provider or with Pulumi.
_RESERVED_NAMES = ("aws", "kubernetes", "pulumi", "scaleway")


def require_stack_name(stack: str) -> None:
    from firstup._pulumi.project import NAME, NAME_RULE

    if not re.fullmatch(NAME, stack):
        refuse(f"--stack {NAME_RULE}")


def write_project(folder: Path, stacks: Mapping[str, str], extra: str) -> None:
    """`stacks` has the text of each stack's file, by the stack's name."""
    from firstup._pulumi.project import find_file

    files, stems = _files(folder, stacks, extra), ["Pulumi", *(f"Pulumi.{stack}" for stack in stacks)]
    others = [find_file(folder, stem) for stem in stems] if os.access(folder, os.X_OK) else []
    if taken := {name for name in files if os.path.lexists(folder / name)} | {file.name for file in others if file}:
        refuse(f"{folder} already has {', '.join(sorted(taken))}. Nothing was written. Choose another folder.")
    _write(folder, files)
    typer.echo(f"Wrote {', '.join(files)} in {folder}.\n")


def commands_from(folder: Path, *commands: str) -> list[str]:
    """The lines to type, indented, after those that lead there."""
    before = [f"cd {shlex.quote(str(folder))}"]
    # Pulumi runs the program with the first Python on PATH.
    scripts = Path(sys.executable).parent
    if Path(shutil.which("python3") or "").parent != scripts and (scripts / "activate").is_file():
        before.insert(0, f". {shlex.quote(str(scripts / 'activate'))}")
    return [f"    {command}" for command in (*before, *commands)]


def _files(folder: Path, stacks: Mapping[str, str], extra: str) -> dict[str, str]:
    from firstup._support.installation import requirement, shipped_project

    source = shipped_project()
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(os.path.realpath(folder)).name).strip("_.-")[:90] or "cluster"
    name += "-cluster" if name.lower() in _RESERVED_NAMES else ""
    runtime = (source / "Pulumi.yaml").read_text(encoding="utf-8").partition("\nruntime:")[2]
    needs = requirement(extra) or f"# Name your copy here:\n# firstup[{extra}] @ git+https://HOST/PATH@COMMIT"
    return {
        "Pulumi.yaml": f"name: {json.dumps(name)}\ndescription: A Kubernetes cluster.\nruntime:{runtime}",
        **{f"Pulumi.{stack}.yaml": text for stack, text in stacks.items()},
        "__main__.py": (source / "__main__.py").read_text(encoding="utf-8"),
        "requirements.txt": f"# Keep the address: a package named firstup on PyPI would not be this one.\n{needs}\n",
        _SCHEMA: (source / _SCHEMA).read_text(encoding="utf-8"),
    }


def _write(folder: Path, files: dict[str, str]) -> None:
    written: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            with (folder / name).open("x", encoding="utf-8") as file:
                written.append(folder / name)
                file.write(text)
    except OSError as error:
        for path in written:
            path.unlink()
        refuse(f"{error.filename or folder}: {error.strerror}. Nothing was written. Choose another folder.")
