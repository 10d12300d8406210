"""Hostile timing: what it adds, and that a seed repeats it."""

import socket
import threading
from collections import Counter

from werkzeug import Request

from firstup_sandbox.core import delays, faults
from firstup_sandbox.core.world import World
from firstup_sandbox.kube import restarts
from firstup_sandbox.layout import Settings


def world(tmp_path, seed, *, hostile=True):
    return World(Settings("", str(tmp_path), 60, seed, None, hostile))


def test_delays_get_a_bounded_tail_and_dns_a_longer_one(tmp_path):
    def draws(delay, **options):
        cloud = world(tmp_path, 1, **options)
        return [cloud.draw(delay, "same") / delay.longest for _ in range(500)]

    boots, names = draws(delays.NODE_BOOT), draws(delays.ROUTE53_CHANGE)
    assert (max(boots), max(names)) == (2, 5)
    assert 30 < sum(boot > 1 for boot in boots) < 70 < 200 < sum(name > 1 for name in names)
    assert max(draws(delays.NODE_BOOT, hostile=False)) <= 1
    assert draws(delays.NODE_BOOT) == boots


def test_a_seed_decides_which_calls_fail(tmp_path):
    def strikes(seed, **options):
        cloud = world(tmp_path, seed, **options)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            met = [faults.inject(cloud, "eks", Request({"werkzeug.socket": ours})) for _ in range(500)]
            assert "dropped" not in met or theirs.recv(1) == b""
        return met

    assert Counter(strikes(1)).keys() == {None, "throttled", "server-error", "dropped"}
    assert strikes(1) == strikes(1) != strikes(2)
    assert set(strikes(1, hostile=False)) == {None}


def test_a_restart_waits_for_running_calls_and_for_those_that_they_make():
    order = []

    def restart():
        with restarts.restarting():
            order.append("restart")

    with restarts.no_restart():
        (thread := threading.Thread(target=restart)).start()
        thread.join(0.05)
        with restarts.no_restart():
            order.append("nested call")
    thread.join()
    assert order == ["nested call", "restart"]
