import itertools
import threading

import pytest

from firstup._support.status import Failed, Ready, Waiting
from firstup.gates.loop import Clock, Pace, wait_until

PACE = Pace(1, 4)


class FakeClock(Clock):
    def __init__(self):
        super().__init__()
        self.time = 0.0
        self.pauses = []

    def now(self):
        return self.time

    def pause(self, seconds):
        self.pauses.append(seconds)
        self.time += seconds


def wait(statuses, timeout=60, clock=None):
    clock, reports = clock or FakeClock(), []
    check = statuses if callable(statuses) else iter(statuses).__next__
    return wait_until(check, timeout=timeout, pace=PACE, report=reports.append, clock=clock), clock, reports


def test_it_ends_when_ready_and_reports_each_reason_once():
    outcome, _, reports = wait([Waiting("a"), Waiting("a"), Waiting("b"), Ready("ok")])
    assert outcome.last == Ready("ok")
    assert [report.seen for report in reports] == ["a", "b"]


def test_a_terminal_state_ends_it_at_once():
    outcome, clock, _ = wait([Failed("broken", "Why.", "Fix it.")])
    assert clock.time == 0
    assert outcome.explain("g") == "g: failed: broken.\nWhy.\nFix it. Then run `pulumi up` again; it resumes here."


def test_it_gives_the_last_observation_at_the_deadline_and_no_later():
    outcome, clock, _ = wait(Waiting(f"look {n}") for n in itertools.count())
    assert clock.time == pytest.approx(60)
    assert outcome.explain("g").startswith(f"g: not ready after 1m: look {len(clock.pauses)}.")


def test_the_deadline_starts_again_when_a_queue_moves():
    clock, moves = FakeClock(), [50, 100]

    def look():
        return Waiting("queued", restarts_deadline=bool(moves and clock.time >= moves[0] and moves.pop(0)))

    wait(look, clock=clock)
    assert 160 <= clock.time <= 165


def test_intervals_grow_within_bounds_and_are_jittered():
    _, clock, _ = wait(itertools.repeat(Waiting("a")), timeout=600)
    pauses = clock.pauses[:-1]
    assert 1 <= pauses[0] <= 1.2
    assert all(4 <= pause <= 4.8 for pause in pauses[20:])
    assert len(set(pauses[20:])) > 1


def test_it_stays_away_as_long_as_the_server_asks():
    _, clock, _ = wait([Waiting("throttled", retry_after=30), Ready("ok")])
    assert clock.pauses == [30]


def test_a_hung_look_does_not_outlast_the_deadline():
    clock, release = FakeClock(), threading.Event()

    def hang():
        clock.time = 1000
        release.wait()

    outcome, _, _ = wait(hang, clock=clock)
    release.set()
    assert outcome.explain("g").startswith("g: not ready after 1m: no answer")


def test_cancelling_ends_the_wait():
    clock = FakeClock()
    clock.cancelled.set()
    outcome, _, _ = wait(itertools.repeat(Waiting("a")), clock=clock)
    assert outcome.explain("g").startswith("g: cancelled")
