"""How a command ends when it cannot do its work. A crash must not exit with 1, which is a verdict."""

import contextlib
import sys
from collections.abc import Iterator
from typing import NoReturn

from firstup._support.text import inert, printable

CANNOT_RUN = 2  # As for a wrong option.

# Only our own messages are known to hold no secret. By module, since importing them would cost more than a check.
_ONE_LINE_ERRORS = "firstup_policies.errors"
_OWN_ERRORS = ("firstup.errors", "firstup_sandbox.errors", _ONE_LINE_ERRORS)


def refuse(cause: str, file: object = None) -> NoReturn:
    where = "" if file is None else f"{'standard input' if file == '-' else inert(str(file))}: "
    print(f"error: {where}{printable(cause)}", file=sys.stderr)
    raise SystemExit(CANNOT_RUN) from None


@contextlib.contextmanager
def refusing(file: object = None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        kind = type(error)
        if kind.__module__ not in _OWN_ERRORS:
            refuse(f"firstup failed with {kind.__name__}. Please report it.", file)
        refuse(inert(str(error)) if kind.__module__ == _ONE_LINE_ERRORS else str(error), file)
