"""`firstup init`: a new project, from one of the shipped stacks."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from firstup.cli.project_files import commands_from, require_stack_name, write_project

app = typer.Typer()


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
    from firstup._support.extras import extra_for
    from firstup._support.installation import shipped_project

    require_stack_name(stack)
    extra = extra_for(cloud)
    assert extra
    write_project(folder, {stack: (shipped_project() / f"Pulumi.{cloud}.yaml").read_text(encoding="utf-8")}, extra)
    typer.echo("\n".join(_next_steps(folder, stack, extra)))


def _next_steps(folder: Path, stack: str, extra: str) -> list[str]:
    from firstup._support.extras import require
    from firstup.errors import MissingExtraError

    notes = [f"Edit Pulumi.{stack}.yaml first. `pulumi up` creates billed resources."]
    try:
        require(extra)
    except MissingExtraError as error:
        notes.append(str(error))
    return [*notes, "", *commands_from(folder, f"pulumi stack init {stack}", "firstup doctor", "pulumi up")]
