"""`firstup timeline`: where a deployment's time went."""

import itertools
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from firstup.cli.failing import refuse, refusing
from firstup.cli.files import json_lines, show

if TYPE_CHECKING:
    from firstup.timeline import Timeline

app = typer.Typer()

_HOW = "Write one with: PULUMI_DEBUG_COMMANDS=1 pulumi up --event-log FILE"
_WIDEST = 120


@app.command()
def timeline(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=f"Pulumi's event log. {_HOW}")],
    state: Annotated[str | None, typer.Option(metavar="FILE", help="`pulumi stack export`, for exact edges.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a Gantt chart to this page.")] = None,
    title: Annotated[str, typer.Option(help="The page's heading.")] = "Deployment",
    all_steps: Annotated[bool, typer.Option("--all", help="Print every step, not just the critical path.")] = False,
) -> None:
    """Show where a deployment's time went. Exits 2 if a file cannot be used."""
    from firstup.timeline import to_html

    found = read_timeline(file, state)
    if html:
        try:
            html.write_text(to_html(found, title=title), encoding="utf-8")
        except OSError as error:
            refuse(f"it cannot be written: {error.strerror}. Check the path.", html)
    print_timeline(found, all_steps=all_steps)


def read_timeline(file: Path, state_file: str | None) -> "Timeline":
    from firstup.timeline import from_events

    state = _read_state(state_file) if state_file else None
    try:
        events = json_lines(file)
        return from_events(itertools.chain([next(events)], events), state)
    except StopIteration:
        refuse(f"it is empty. {_HOW}", file)
    except OSError as error:
        refuse(f"it cannot be read: {error.strerror}. Check the path.", file)
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError):
        refuse(f"it is not a Pulumi event log. {_HOW}", file)


def print_timeline(found: "Timeline", *, all_steps: bool = False) -> None:
    from firstup.timeline.text import GATE, WORK, to_text

    text = to_text(found, width=min(shutil.get_terminal_size((100, 24)).columns, _WIDEST), all_steps=all_steps)
    is_unicode = (sys.stdout.encoding or "utf").lower().startswith("utf")
    show(text if is_unicode else text.replace(WORK, "#").replace(GATE, "~"))


def _read_state(file: str) -> dict[str, Any]:
    from firstup_policies import InputError, graph_of, read_json

    with refusing(file):
        state = read_json(file)
        if not isinstance(state, dict) or "deployment" not in state:
            raise InputError("it is not a stack's state. Write it with: pulumi stack export > FILE")
        graph_of(state)  # Refuses malformed edges.
    return state
