"""The one loop behind every gate: polling, deadline, progress and the closing message."""

import math
import random
import threading
import time
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import duration, sentence

T = TypeVar("T")
Poll = Callable[[], Status]

_GROWTH = 1.15
_JITTER = 0.2
_LONGEST_BACK_OFF = 60.0
_LAST_POLL = 10.0  # a poll that began before the deadline may end this long after it
_CANCEL_POLL = 0.2
_WATCHED_PAUSE = 5.0  # a connection can die in silence
_BURST = 10  # polls that may follow changes at once


@dataclass(frozen=True)
class Pace:
    """Seconds between polls: `first`, growing to `longest`."""

    first: float
    longest: float


KUBERNETES = Pace(0.2, 0.7)
DNS = Pace(0.3, 0.7)
CLOUD_API = Pace(1.0, 1.6)


@dataclass
class Clock:
    """Time as the loop sees it. Setting `cancelled` ends every wait."""

    cancelled: threading.Event = field(default_factory=threading.Event)

    def now(self) -> float:
        return time.monotonic()

    def pause(self, seconds: float) -> None:
        self.cancelled.wait(seconds)


@dataclass(frozen=True)
class Outcome:
    last: Status
    waited: float
    was_cancelled: bool = False

    def explain(self, name: str, command: str | None = "up") -> str:
        """What was seen, why, and what to do. `command` is the Pulumi command that would resume."""
        last = self.last
        if isinstance(last, Ready):
            return f"{name}: ready after {duration(self.waited)}: {sentence(last.seen)}"
        if self.was_cancelled:
            return f"{name}: cancelled after {duration(self.waited)}: {sentence(last.seen)}"
        verdict = "failed" if isinstance(last, Failed) else f"not ready after {duration(self.waited)}"
        advice = last.advice or "Fix the cause."
        # An `up` deletes gates too, and must not be answered with a destroy.
        again = "the failed command" if command == "destroy" else f"`pulumi {command}`"
        advice += f" Then run {again} again; it resumes here." if command else ""
        return "\n".join(filter(None, [f"{name}: {verdict}: {sentence(last.seen)}", last.cause, advice]))


class Changes(Protocol):
    """Tells the loop when what a check has read may have changed."""

    changed: threading.Event

    def follow(self) -> bool:
        """Called after each poll. True if every change to what that poll read will set `changed`."""


def wait_until(
    check: Poll,
    *,
    timeout: float,
    pace: Pace,
    report: Callable[[Waiting], None],
    clock: Clock,
    changes: Changes | None = None,
) -> Outcome:
    """Call `check` until it is ready or failed, or time is up. `report` hears each new reason to wait."""
    start = clock.now()
    deadline, interval = start + timeout, pace.first
    last = Waiting("no answer to the first request", advice="Check this machine's network and credentials.")
    alarm = changes and _Alarm(changes, pace, clock)
    while True:
        status = _poll(check, deadline + _LAST_POLL, clock)
        if isinstance(status, Ready | Failed):
            return Outcome(status, clock.now() - start)
        if status is not None:
            if (status.seen, status.cause) != (last.seen, last.cause):
                report(status)
            last = status
            if status.restarts_deadline:
                deadline = clock.now() + timeout
        left = deadline - clock.now()
        rest = max(interval * random.uniform(1, 1 + _JITTER), min(last.retry_after, _LONGEST_BACK_OFF))
        if left > 0 and alarm and not last.retry_after:
            alarm.rest(rest, deadline)
        elif left > 0:
            clock.pause(min(rest, left))
        if clock.cancelled.is_set():
            return Outcome(last, clock.now() - start, was_cancelled=True)
        # One more poll is due at the deadline, unless the server has asked us to stay away.
        if left <= 0 or (last.retry_after > left and clock.now() >= deadline):
            return Outcome(last, timeout)
        interval = min(interval * _GROWTH, pace.longest)


@dataclass
class _Alarm:
    """Ends a pause when something changes. On a busy cluster it still allows no more polls than `pace` would."""

    changes: Changes
    pace: Pace
    clock: Clock
    _paid_until: float = -math.inf

    def rest(self, usual: float, deadline: float) -> None:
        clock, changed = self.clock, self.changes.changed
        end = min(clock.now() + (_WATCHED_PAUSE if self.changes.follow() else usual), deadline)
        self._paid_until = max(self._paid_until, clock.now()) + self.pace.longest
        if (owed := min(self._paid_until - _BURST * self.pace.longest, deadline) - clock.now()) > 0:
            clock.pause(owed)
        while (left := end - clock.now()) > 0 and not clock.cancelled.is_set():
            if changed.wait(min(left, _CANCEL_POLL)):
                break
        changed.clear()


def _poll(check: Poll, give_up_at: float, clock: Clock) -> Status | None:
    """A hung look-up or credential command must outlast neither the deadline nor Ctrl-C."""
    result = in_daemon_thread(check)
    while not futures.wait([result], _CANCEL_POLL).done:
        if clock.cancelled.is_set() or clock.now() >= give_up_at:
            return None
    return result.result()


def in_daemon_thread(call: Callable[[], T]) -> futures.Future[T]:
    """Run `call` on a thread that, unlike an executor's, the process does not wait for when it exits."""
    result: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result
