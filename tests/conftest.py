import gc
import os
from pathlib import Path

import pytest
from pulumi.runtime import resource
from pulumi.runtime.proto.source_pb2 import StackTrace

from tests.support.sandbox import Sandbox
from tests.support.tools import TOOLS

os.environ["FIRSTUP_TOOLS"] = TOOLS  # Never the machine's own, which would make each developer's run another.
os.environ.pop("FIRSTUP_CHARTS", None)
os.environ["PYTHONPATH"] = str(Path(__file__).with_name("support") / "startup")
gc.set_threshold(200_000)  # The cloud SDKs are millions of objects, which each full collection would walk.
resource._get_stack_trace = StackTrace  # Mocks ignore it, and under pytest each resource's is sixty frames deep.

_SLOWEST_FIRST = ("kubeadm", "rehearsal", "knocks", "stacks")


def pytest_report_header():
    return f"sandbox tools: {TOOLS}"


def pytest_collection_modifyitems(items):
    """Long tests start first, so that no worker is left alone with one at the end."""

    def rank(item):
        folder = item.path.parent.name
        place = _SLOWEST_FIRST.index(folder) if folder in _SLOWEST_FIRST else len(_SLOWEST_FIRST)
        if item.get_closest_marker("engine"):
            return (0, place)
        return (0, len(_SLOWEST_FIRST)) if item.get_closest_marker("slow") else (1, 0)

    items.sort(key=rank)


@pytest.fixture
def sandbox(tmp_path: Path) -> Sandbox:
    """An empty project folder and ways to run things on it. Mark the test `engine`."""
    return Sandbox(tmp_path)
