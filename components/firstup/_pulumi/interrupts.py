"""Ctrl-C in the program's own process."""

import functools
import sys
from types import TracebackType


@functools.cache
def hide_interrupt_traceback() -> None:
    """A current engine interrupts the program while it waits, and Python's traceback would bury the gates' messages.

    Only where Pulumi started this process: one that embeds a program keeps its own handling.
    """
    if not any(word.endswith("pulumi-language-python-exec") for word in sys.orig_argv):
        return
    report = sys.excepthook

    def report_others(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if not issubclass(kind, KeyboardInterrupt):
            report(kind, error, trace)

    sys.excepthook = report_others
