"""The three tables that import by string, which neither mypy nor import-linter can follow."""

import re

import pytest

import firstup
from firstup._support.clouds import CLOUD_PARTS, cloud_part
from firstup.addons.context import foreign_eks
from firstup.dns.backend import Backend
from firstup.gates.base import GateKind
from firstup.gates.cloud import Cloud
from firstup.gates.kinds import KINDS, kind_named, name_of
from tests.support.sandbox import REPOSITORY


def test_every_public_name_loads_and_has_a_docstring():
    undocumented = [name for name in firstup.__all__ if not getattr(firstup, name).__doc__]
    assert undocumented == []


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_gate_loads(name):
    assert issubclass(kind_named(name), GateKind)
    assert name_of(kind_named(name)) == name


def test_every_part_of_a_cloud_loads():
    others = [key for key in CLOUD_PARTS if not issubclass(cloud_part(key), Cloud | Backend)]
    assert others == ["foreign-eks"]
    assert foreign_eks().addon_support.managed


def test_nothing_else_imports_by_string():
    by_string = re.compile(r"extras import .*\bload\b|import_module|resolve_name|__import__")
    roots = (REPOSITORY / folder for folder in ("components", "policies", "sandbox"))
    files = {file.name for root in roots for file in root.rglob("*.py") if by_string.search(file.read_text())}
    # The loader itself, the three tables, the folder of charts, and the gate that loads the user's own class.
    assert files == {"extras.py", "__init__.py", "kinds.py", "clouds.py", "custom.py"}
