"""The `firstup` command."""

import sys

from firstup.cli.failing import refusing


def main() -> None:
    with refusing():
        if sys.argv[1:2] == ["check"]:
            from firstup.cli.check import check

            sys.exit(check(sys.argv[2:]))
        from firstup.cli.app import app

        app(prog_name="firstup")
