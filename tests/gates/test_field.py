"""The gate on any field of any object."""

import pytest

import firstup
from firstup.gates.base import GateRun
from firstup.gates.field import FieldCheck

APP = {
    "metadata": {"name": "shop", "generation": 2, "labels": {"example.com/tier": "gold"}},
    "status": {
        "health": {"status": "Healthy"},
        "replicas": 3,
        "paused": False,
        "url": "",
        "shards": [{"name": "a", "state": "up", "host": "a.test"}, {"name": "b", "state": "down"}],
    },
}


def status_of(item, path, value=None, kind="Application", **stored):
    args = firstup.FieldArgs(api_version="a.test/v1", kind=kind, name="shop", path=path, value=value)
    return FieldCheck.load(GateRun({**args.as_condition(), **stored}, {})).status_of(item)


@pytest.mark.parametrize(
    ("path", "value", "is_ready"),
    [
        ("status.health.status", "Healthy", True),
        ("{.status.health.status}", "Healthy", True),
        ("status.health.status", "healthy", False),
        ("status.replicas", 3, True),
        ("status.replicas", "3", True),
        ("status.paused", False, True),
        ("status.paused", None, True),
        ("status.url", None, False),
        ("status.absent", "null", False),
        ("status.replicas.deeper", None, False),
        ('metadata.labels["example.com/tier"]', "gold", True),
        (r"metadata.labels.example\.com/tier", "gold", True),
        ("status.shards[0].state", "up", True),
        ("status.shards[-1].state", "down", True),
        ("status.shards[2].state", None, False),
        ("status.shards[*].state", "up", False),
        ("status.shards[*].host", None, False),
        ("status.shards[*].name", None, True),
        ('status.shards[?(@.name=="a")].state', "up", True),
        ("status.shards[?(@.name=='c')].state", "up", False),
    ],
)
def test_a_path_reads_as_in_kubectl(path, value, is_ready):
    assert isinstance(status_of(APP, path, value), firstup.Ready) == is_ready


def test_it_says_what_it_saw_unless_that_is_secret():
    seen = status_of(APP, "status.health.status", "Degraded").seen
    assert seen == "Application shop has status.health.status = Healthy, not Degraded"
    for options in ({"kind": "Secret"}, {"isSecret": True}):
        for value in ("Degraded", "Healthy"):
            said = repr(status_of(APP, "status.health.status", value, **options))
            assert "Healthy" not in said
            assert "Degraded" not in said


def test_a_value_from_before_the_last_change_does_not_count():
    stale = {**APP, "status": {**APP["status"], "observedGeneration": 1}}
    assert "has not seen yet" in status_of(stale, "status.health.status", "Healthy").seen


@pytest.mark.parametrize("path", ["", "status..health", "status.health = Healthy", "status[", "status.*", "a[1:2]"])
def test_what_is_no_path_is_refused(path):
    with pytest.raises(firstup.ConfigError, match="path: must be a path like"):
        status_of(APP, path)
