"""Keeps the simulation's own clients and the stand-in plugins clear of an API server's restart.

A restart is for the program's own code to meet. All clients live in one process, and so share this state.
"""

import contextlib
import threading
from collections.abc import Iterator

_changed = threading.Condition()
_calls = 0
_is_restarting = False


@contextlib.contextmanager
def no_restart() -> Iterator[None]:
    """No restart is under way on entry, and none begins before the exit."""
    global _calls
    with _changed:
        _changed.wait_for(lambda: not _is_restarting)
        _calls += 1
    try:
        yield
    finally:
        with _changed:
            _calls -= 1
            _changed.notify_all()


@contextlib.contextmanager
def restarting() -> Iterator[None]:
    """Waits for a moment with no call. It does not queue ahead of new ones, which a running call may depend on."""
    global _is_restarting
    with _changed:
        _changed.wait_for(lambda: not (_calls or _is_restarting))
        _is_restarting = True
    try:
        yield
    finally:
        with _changed:
            _is_restarting = False
            _changed.notify_all()
