"""The policy pack's commands."""

from typing import Annotated

import typer

from firstup.cli import check
from firstup.cli.failing import refusing
from firstup.cli.files import FILE_HELP, read_graph, show

app = typer.Typer()

File = Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)]
_PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command("check", help=check.SUMMARY, add_help_option=False, context_settings=_PASS_THROUGH)
def run_check(context: typer.Context) -> None:
    raise typer.Exit(check.check(context.args))


@app.command()
def explain(rule: Annotated[str | None, typer.Argument(help="Leave it out to list the rules.")] = None) -> None:
    """Print a rule's manual page."""
    from firstup_policies.reports import manual
    from firstup_policies.rules import rule_named

    with refusing():
        show(manual.overview() if rule is None else manual.page(rule_named(rule)))


@app.command()
def why(
    file: File,
    first: Annotated[str, typer.Argument(metavar="A", help="A resource's name, Kind::name or URN.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another one.")],
) -> None:
    """Print the path that orders two resources. Exits 1 if there is none."""
    from firstup_policies.reports.why import explain_order, find_resource

    graph = read_graph(file)
    with refusing():
        one, other = find_resource(graph, first), find_resource(graph, second)
        show(explain_order(graph, one, other))
    raise typer.Exit(int(one.unordered_with(other)))


@app.command()
def policy_path() -> None:
    """Print the folder to give to `pulumi preview --policy-pack`."""
    from firstup_policies.location import pack_folder

    show(str(pack_folder()))
