"""`firstup init`: a new project, from one of the shipped stacks."""

import enum
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from firstup.cli.failing import refuse

app = typer.Typer()

_SCHEMA = "firstup.schema.json"
# A project of such a name would share its config's prefix with a provider or with Pulumi.
_RESERVED_NAMES = ("aws", "kubernetes", "pulumi", "scaleway")


class Cloud(enum.StrEnum):
    EKS = "eks"
    KAPSULE = "kapsule"
    KUBEADM = "kubeadm"


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if need be. No file in it is overwritten.")],
    cloud: Annotated[Cloud, typer.Option(case_sensitive=False, help="The kind of cluster.")],
    stack: Annotated[str, typer.Option(help="The first stack's name.")] = "dev",
) -> None:
    """Write a Pulumi project for one cluster."""
    from firstup._pulumi.project import NAME, NAME_RULE, find_file
    from firstup._support.extras import extra_for

    if not re.fullmatch(NAME, stack):
        refuse(f"--stack {NAME_RULE}")
    extra = extra_for(cloud)
    assert extra
    files = _files(folder, cloud, stack, extra)
    others = [find_file(folder, stem) for stem in ("Pulumi", f"Pulumi.{stack}")] if os.access(folder, os.X_OK) else []
    if taken := {name for name in files if os.path.lexists(folder / name)} | {file.name for file in others if file}:
        refuse(f"{folder} already has {', '.join(sorted(taken))}. Nothing was written. Choose another folder.")
    _write(folder, files)
    typer.echo(f"Wrote {', '.join(files)} in {folder}.\n")
    typer.echo("\n".join(_next_steps(folder, cloud, stack, extra)))


def _files(folder: Path, cloud: str, stack: str, extra: str) -> dict[str, str]:
    from firstup._support.installation import requirement, shipped_project

    source = shipped_project()
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(os.path.realpath(folder)).name).strip("_.-")[:90] or "cluster"
    name += "-cluster" if name.lower() in _RESERVED_NAMES else ""
    runtime = (source / "Pulumi.yaml").read_text(encoding="utf-8").partition("\nruntime:")[2]
    needs = requirement(extra) or f"# Name your copy here:\n# firstup[{extra}] @ git+https://HOST/PATH@COMMIT"
    return {
        "Pulumi.yaml": f"name: {json.dumps(name)}\ndescription: A Kubernetes cluster.\nruntime:{runtime}",
        f"Pulumi.{stack}.yaml": (source / f"Pulumi.{cloud}.yaml").read_text(encoding="utf-8"),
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


def _next_steps(folder: Path, cloud: str, stack: str, extra: str) -> list[str]:
    from firstup._support.extras import require
    from firstup.errors import MissingExtraError

    notes = [f"Edit Pulumi.{stack}.yaml first. `pulumi up` creates billed resources."]
    try:
        require(extra)
    except MissingExtraError as error:
        notes.append(str(error))
    commands = [f"cd {shlex.quote(str(folder))}", f"pulumi stack init {stack}", "firstup doctor", "pulumi up"]
    # Pulumi runs the program with the first Python on PATH.
    scripts = Path(sys.executable).parent
    if Path(shutil.which("python3") or "").parent != scripts and (scripts / "activate").is_file():
        commands.insert(0, f". {shlex.quote(str(scripts / 'activate'))}")
    return [*notes, "", *(f"    {command}" for command in commands)]
