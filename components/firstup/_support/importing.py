"""Lets one thread import at a time. Gates run side by side, and load their SDKs on first use.

When two threads import the same package at once, Python may give one of them a module that is only half loaded.
"""

import contextlib
import threading
from collections.abc import Iterator

_lock = threading.RLock()
# A user's module can hold Python's own lock on it while it asks for this one. That must not hang the run for good.
_DEADLOCK_SECONDS = 60


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """For every import inside a function."""
    is_held = _lock.acquire(timeout=_DEADLOCK_SECONDS)
    try:
        yield
    finally:
        if is_held:
            _lock.release()
