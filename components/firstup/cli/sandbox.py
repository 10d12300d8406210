"""Commands that run something next to the local cloud."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from firstup.cli import sandbox_dns

app = typer.Typer(help="Run commands next to a simulated cloud.", no_args_is_help=True)
app.add_typer(sandbox_dns.app, name="dns")

SANDBOX_FAILED = 125  # As with `env` and `docker run`: unlikely to be the command's own status.
_EXTRA_MODULES = (
    "boto3",
    "cryptography",
    "flask",
    "flask_cors",
    "moto",
    "pulumi_aws",
    "pulumiverse_scaleway",
    "rattler",
)


ToolsOption = Annotated[
    str | None,
    typer.Option(
        "--tools",
        metavar="DIR",
        help="Run the pulumi and the plugins in DIR, or with `none` the sandbox's own. By default FIRSTUP_TOOLS, "
        "or else your own pulumi and Kubernetes plugin.",
    ),
]
ChartsOption = Annotated[
    str | None,
    typer.Option(
        "--charts",
        metavar="DIR",
        help="Serve the chart archives in DIR in place of the sandbox's fakes. By default FIRSTUP_CHARTS.",
    ),
]


def require_sandbox_extra() -> None:
    if missing := [name for name in _EXTRA_MODULES if find_spec(name) is None]:
        from firstup._support.installation import install_advice

        typer.echo(f"The sandbox needs packages that are not installed: {', '.join(missing)}.", err=True)
        typer.echo(install_advice("sandbox"), err=True)
        raise typer.Exit(SANDBOX_FAILED)


def run_in_sandbox(command: list[str], **options: Any) -> int:
    import firstup_sandbox

    try:
        return firstup_sandbox.run(command, **options)
    except (firstup_sandbox.SandboxError, OSError) as error:
        typer.echo(f"sandbox: {error}", err=True)
        raise typer.Exit(SANDBOX_FAILED) from None


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="The command and its arguments.")],
    speed: Annotated[float, typer.Option(help="Cloud delays are the real ones divided by this.")] = 60,
    seed: Annotated[int | None, typer.Option(help="Vary the delays, repeatably.")] = None,
    hostile: Annotated[bool, typer.Option("--hostile", help="Add the seed's faults, as a rehearsal does.")] = False,
    lag: Annotated[
        list[str] | None, typer.Option(metavar="STEP", help='Hold back "create TYPE NAME" or "delete TYPE NAME".')
    ] = None,
    journal: Annotated[Path | None, typer.Option(help="Write the cloud's events to this file, as JSON Lines.")] = None,
    tools: ToolsOption = None,
    charts: ChartsOption = None,
) -> None:
    """Run a command with real Pulumi and Kubernetes, and simulated clouds. Exits with the command's status."""
    require_sandbox_extra()
    timing = {"speed": speed, "seed": seed, "hostile": hostile, "lagging": lag or ()}
    raise typer.Exit(run_in_sandbox(command, **timing, journal=journal, tools=tools, charts=charts))
