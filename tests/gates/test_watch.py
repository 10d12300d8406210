"""Kubernetes gates look again when what they read changes."""

import itertools
import os
import queue
import threading

import pytest

from firstup._support.status import Ready, Waiting
from firstup.gates.connection import client_for
from firstup.gates.loop import KUBERNETES, wait_until
from firstup.kube.faults import ApiFault
from firstup.kube.watch import Watches, selection_of
from firstup_sandbox.core.world import World
from firstup_sandbox.kube.control_plane import ControlPlane
from firstup_sandbox.layout import SETTINGS_VARIABLE, Settings
from tests.gates.test_loop import FakeClock
from tests.support.processes import eventually

PODS = "/api/v1/namespaces/shop/pods"


@pytest.mark.parametrize(
    ("path", "query", "selection"),
    [
        (f"{PODS}/web", {}, (PODS, (("fieldSelector", "metadata.name=web"),))),
        (PODS, {"labelSelector": "app=web", "limit": 500}, (PODS, (("labelSelector", "app=web"),))),
        ("/api/v1/namespaces/shop", {}, ("/api/v1/namespaces", (("fieldSelector", "metadata.name=shop"),))),
        ("/apis/a.io/v1/things/x", {}, ("/apis/a.io/v1/things", (("fieldSelector", "metadata.name=x"),))),
        ("/apis/a.io/v1", {}, None),
        ("/readyz", {}, None),
        (f"{PODS}/web/log", {}, None),
    ],
)
def test_a_read_is_watched_through_its_collection(path, query, selection):
    assert selection_of(path, query) == selection


def test_a_gate_relies_on_watches_only_while_they_cover_all_that_it_asked():
    events = queue.Queue()
    watches = Watches(lambda *_: iter(events.get, "end"))

    def after_a_poll(*requests):
        for method in requests:
            watches.note(method, PODS, {})
        return watches.follow()

    def send(event):
        watches.changed.clear()
        events.put(event)
        assert watches.changed.wait(60)

    assert not after_a_poll("GET")
    send("begun")
    assert after_a_poll("GET")
    assert not after_a_poll("GET", "POST"), "nothing tells when a webhook starts to answer"
    send("end")
    assert not after_a_poll("GET")
    watches.close()


def test_without_the_right_to_watch_it_keeps_polling():
    asked = threading.Event()

    def refuse(*_):
        asked.set()
        raise ApiFault("forbidden", "HTTP 403")

    watches = Watches(refuse)
    for _ in range(2):
        watches.note("GET", PODS, {})
        assert not watches.follow()
        assert asked.wait(60)
    watches.close()


class Scripted:
    """Changes that come at the given moments of a fake clock."""

    def __init__(self, clock, moments):
        self.changed, self._clock, self._moments = self, clock, iter(moments)
        self._next = next(self._moments)

    def follow(self):
        return True

    def wait(self, seconds):
        self._clock.time = max(self._clock.time, min(self._clock.time + max(seconds, 1e-6), self._next))
        return self._clock.time >= self._next

    def clear(self):
        while self._next <= self._clock.time:
            self._next = next(self._moments)


def looks(moments, ready_at):
    clock, times = FakeClock(), []

    def look():
        times.append(clock.time)
        return Ready("ok") if clock.time >= ready_at else Waiting("no")

    wait_until(look, timeout=600, pace=KUBERNETES, report=print, clock=clock, changes=Scripted(clock, moments))
    return times


def test_it_looks_at_once_after_a_change_and_seldom_without_one():
    assert looks([12.34, 1000], ready_at=12.34) == pytest.approx([0, 5, 10, 12.34], abs=0.01)


def test_a_busy_cluster_is_asked_no_more_often_than_by_polling():
    assert len(looks(itertools.count(0.01, 0.01), ready_at=70)) <= 70 / KUBERNETES.longest + 12


def watch_a_real_server():
    world = World(Settings.loads(os.environ[SETTINGS_VARIABLE]))
    plane = ControlPlane(world, "api.example.com", service_range="10.96.0.0/16", review_url="http://127.0.0.1:1")
    plane.start()
    os.chdir(world.settings.folder("clusters", plane.address))
    client = client_for({"kubeconfig": "admin"})

    def is_watched():
        assert client.find("/api/v1/namespaces/shop") is None
        return client.watches.follow()

    eventually(is_watched, "a watch on an object that does not exist")
    assert client.watches.changed.wait(60)
    client.watches.changed.clear()
    plane.admin.request("POST", "/api/v1/namespaces", {"metadata": {"name": "shop"}})
    assert client.watches.changed.wait(60)


@pytest.mark.engine
def test_a_real_server_starts_the_watch_of_a_missing_object_and_tells_of_its_arrival(sandbox):
    run = sandbox.call(watch_a_real_server)
    assert run.status == 0, run.output
