import os

import pytest
from typer.testing import CliRunner

from firstup.cli.app import app
from tests.dns.servers import Tree

_OUTSIDE = ("AWS_", "SCW_", "PULUMI_", "KUBECONFIG", "XDG_")


@pytest.fixture(autouse=True)
def no_way_out(tmp_path, monkeypatch, request):
    """No setting of this machine's leads to a real cluster or cloud."""
    if request.node.get_closest_marker("engine"):
        return
    for name in [name for name in os.environ if name.startswith(_OUTSIDE) or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("SCW_API_URL", "http://127.0.0.1:1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    return lambda *words, stdin=None: CliRunner().invoke(app, list(map(str, words)), stdin, catch_exceptions=False)


@pytest.fixture
def tree(monkeypatch):
    """All DNS that the commands see."""
    with Tree().running() as tree:
        for module in ("gates.name", "gates.http", "network"):
            monkeypatch.setattr(f"firstup.dns.{module}.Network", tree.network)
        yield tree


@pytest.fixture
def aws_keys(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-to-be-shown")
