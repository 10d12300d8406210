"""`firstup doctor`."""

import contextlib
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from firstup._support.text import printable
from firstup.cli.failing import refusing

app = typer.Typer()

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_LEVEL_WIDTH, _TOPIC_WIDTH = 9, 13


@app.command()
def doctor(
    stack: Annotated[
        str | None, typer.Option("--stack", "-s", help="By default the selected one, or the only one.")
    ] = None,
    cwd: Annotated[
        Path, typer.Option("--cwd", "-C", exists=True, file_okay=False, help="The project's folder.")
    ] = Path(),
) -> None:
    """Check a stack's engine, plugins, config, credentials and DNS. Exits 1 if `pulumi up` would fail."""
    from firstup._pulumi.project import Project
    from firstup.cli.doctor.examination import examine
    from firstup.dns.network import Network

    with refusing(), contextlib.chdir(cwd):
        project = Project.required()
    has_failed = False
    with refusing(), contextlib.chdir(project.folder):
        for finding in examine(project, stack, Network()):
            has_failed |= finding.level == "failed"
            level = typer.style(finding.level.ljust(_LEVEL_WIDTH), fg=_COLOURS[finding.level])
            message = textwrap.indent(printable(finding.message), " " * (_LEVEL_WIDTH + _TOPIC_WIDTH)).lstrip()
            typer.echo(level + finding.topic.ljust(_TOPIC_WIDTH) + message)
    raise typer.Exit(int(has_failed))
