import os

import pytest

from firstup.dns.name_observer import NameObserver
from firstup.gates.base import GateRun
from tests.dns.servers import API, NEW, Tree


@pytest.fixture
def tree(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Tree().running() as running:
        yield running


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def gate(tree, warnings):
    """Gives a function that looks until no server's silence is still in doubt."""

    def start(previous=None, **given):
        condition = {"name": API, "type": "A", "values": [NEW], "nameServers": [], "resolver": False, **given}
        job = GateRun(condition, {}, warn=warnings.append, previous=previous)
        check = NameObserver(job, tree.network())
        return lambda: next(status for _ in range(20) if not (status := check()).seen.startswith("no answer"))

    return start
