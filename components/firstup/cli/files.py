"""What commands read and print. None of it imports Pulumi, which would cost more than most commands' work."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from firstup.cli.failing import refusing

if TYPE_CHECKING:
    from firstup_policies import Graph

FILE_HELP = "Output of `pulumi stack export` or `pulumi preview --json --show-sames`, or - for standard input."


def read_graph(file: str) -> "Graph":
    from firstup_policies import graph_of, read_json

    with refusing(file):
        return graph_of(read_json(file))


def json_lines(file: Path) -> Iterator[Any]:
    """The records of an event log or a journal. Raises `OSError` or `ValueError`."""
    with file.open("rb") as lines:
        for line in filter(bytes.strip, lines):
            try:
                yield json.loads(line)
            except ValueError:
                # A running or killed writer leaves half a record at the end.
                if line.endswith(b"\n") or not line.startswith(b"{"):
                    raise


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. The command still ends with its verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
