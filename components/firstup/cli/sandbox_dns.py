"""`firstup sandbox dns`: play the person who enters DNS records by hand."""

import enum
from typing import Annotated

import typer

app = typer.Typer(
    help="Play the DNS operator of a running sandbox: inside it, or from another terminal in the same folder.",
    no_args_is_help=True,
)

Name = Annotated[str, typer.Argument(help="The whole name, like api.example.com.")]
Kind = Annotated[str, typer.Argument(metavar="TYPE", help="A, AAAA, CNAME or ALIAS, for example.")]


class Fault(enum.StrEnum):
    NONE = "none"
    SILENT = "silent"
    LAME = "lame"
    STUCK = "stuck"


@app.command("set")
def set_record(
    name: Name,
    kind: Kind,
    values: Annotated[list[str], typer.Argument(help="All of the record's values.")],
    ttl: Annotated[int, typer.Option(min=0, help="In cloud seconds.")] = 60,
) -> None:
    """Create or replace a record. If no zone holds the name, its last two labels become one."""
    _tell("set", name=name, kind=kind, values=values, ttl=ttl)


@app.command()
def delete(name: Name, kind: Kind) -> None:
    """Remove a record."""
    _tell("delete", name=name, kind=kind)


@app.command()
def zone(name: Annotated[str, typer.Argument(help="Like example.com.")]) -> None:
    """Create an empty zone unless it exists, and list its name servers."""
    _tell("zone", name=name)


@app.command()
def fault(
    state: Annotated[Fault, typer.Argument(help="silent: drops queries. lame: refuses them. stuck: takes no change.")],
    servers: Annotated[list[str] | None, typer.Argument(help="By default all; silent then blocks port 53.")] = None,
) -> None:
    """Break authoritative name servers, or fix them with `none`."""
    _tell("fault", fault=state.value, servers=servers or [])


def _tell(action: str, **details: object) -> None:
    from firstup_sandbox import SandboxError
    from firstup_sandbox.dns.operator_client import tell_operator

    try:
        typer.echo(tell_operator(action, **details))
    except SandboxError as error:
        typer.echo(f"sandbox: {error}", err=True)
        raise typer.Exit(1) from None
