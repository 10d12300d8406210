import os

import pytest

import firstup
from tests.support.mocked import register
from tests.support.mocked_scaleway import Clouds


@pytest.fixture(autouse=True)
def no_scaleway_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("SCW_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SCW_CONFIG_PATH", str(tmp_path / "scw.yaml"))


@pytest.fixture
def kapsule():
    """The graph of a cluster named `shop`, with one plain pool unless the test says otherwise."""

    def build(config=None, graph=None, cloud=None, **fields):
        fields = {"version": "1.34", "node_pools": {"system": {}}, **fields}
        return register(
            lambda: firstup.KapsuleCluster("shop", **fields).outputs,
            config=config,
            graph=graph,
            cloud=cloud or Clouds(),
        )

    return build


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr("pulumi.log.warn", lambda message, *_: said.append(message))
    return said
