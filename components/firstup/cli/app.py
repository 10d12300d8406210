"""The tree of commands. Each module adds its own, and imports what they need only when they run."""

from typing import Annotated

import typer

from firstup.cli import adopt, demo, init, policy, rehearse, sandbox, timeline, wait
from firstup.cli.doctor import command as doctor

app = typer.Typer(
    help="Kubernetes clusters that come up on the first `pulumi up`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(demo.app)
app.add_typer(init.app)
app.add_typer(adopt.app)
app.add_typer(doctor.app)
app.add_typer(wait.app, name="wait")
app.add_typer(sandbox.app, name="sandbox")
app.add_typer(rehearse.app)
app.add_typer(policy.app)
app.add_typer(timeline.app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"firstup {version('firstup')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", help="Print firstup's version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass
