"""Runs one kind of gate with no engine and no loop."""

import contextlib


@contextlib.contextmanager
def polling(kind, gate):
    with contextlib.closing(kind.load(gate)) as loaded:
        yield loaded.run


@contextlib.contextmanager
def cleaning_up(kind, gate):
    with contextlib.closing(kind.load(gate)) as loaded:
        yield loaded.clean_up
