"""Cloud time. It runs `speed` times as fast as real time, but never charges for this machine's own slowness."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator

POLL_SECONDS = 0.05
_TICK_SECONDS = 0.01
_SPEED_THAT_NEEDS_A_FREE_CPU = 60
_ENGINE_REACTS_WITHIN_SECONDS = 4


class Clock:
    """Stands still while any thread is `working`, and slows down while the engine queues for a CPU.

    A real second of work would otherwise cost a minute of cloud time: enough to run out a timeout, or to let the
    loser of a race catch up.
    """

    def __init__(self, speed: float) -> None:
        self.speed = speed
        self._now = 0.0
        self._workers: set[int] = set()
        self._engine_busy_until = 0.0
        self._history = {int(time.time()): 0.0}

    def now(self) -> float:
        return self._now

    def since(self, timestamp: float) -> float:
        """Cloud seconds since a whole second of the wall clock. Time before the run counts as it is."""
        history = dict(self._history)
        then = next((cloud for wall, cloud in history.items() if wall > timestamp), self._now)
        return self._now - then + max(next(iter(history)) - timestamp, 0)

    def advance(self, real_seconds: float, load: float = 0) -> None:
        """`load` is the number of runnable threads per CPU."""
        if not self._workers:
            bearable = max(self.speed, _SPEED_THAT_NEEDS_A_FREE_CPU) / max(load, 1)
            self._now += real_seconds * min(self.speed, bearable)

    def run(self) -> None:
        cpus, last = os.cpu_count() or 1, time.monotonic()
        loads = os.open("/proc/loadavg", os.O_RDONLY)
        while True:
            time.sleep(_TICK_SECONDS)
            now = time.monotonic()
            # The fourth field counts the runnable threads, this one among them.
            busy = os.pread(loads, 64, 0).split()[3].partition(b"/")[0] if now < self._engine_busy_until else 1
            self.advance(min(now - last, 5 * _TICK_SECONDS), (int(busy) - 1) / cpus)
            self._history.setdefault(int(time.time()), self._now)
            last = now

    def expect_engine(self) -> None:
        """More of the engine's calls may be on their way. In a long, quiet wait, load can change no outcome."""
        self._engine_busy_until = time.monotonic() + _ENGINE_REACTS_WITHIN_SECONDS

    def working(self) -> contextlib.AbstractContextManager[None]:
        """Stop the clock while this thread does real work. `sleep` and `wait_for` let it run again."""
        return self._holding(True)

    def waiting(self) -> contextlib.AbstractContextManager[None]:
        """Let it run again while this thread waits for something that takes cloud time."""
        return self._holding(False)

    def sleep(self, seconds: float) -> None:
        end = self._now + seconds
        with self.waiting():
            while self._now < end:
                time.sleep(min(max((end - self._now) / self.speed, _TICK_SECONDS), 1))

    def wait_for(self, condition: Callable[[], object], timeout: float, poll: float = POLL_SECONDS) -> bool:
        """Return whether the condition came true. It is always asked once more after the timeout."""
        end = self._now + timeout
        if condition():
            return True
        with self.waiting():
            while True:
                time.sleep(poll)
                expired = self._now >= end
                if condition():
                    return True
                if expired:
                    return False

    @contextlib.contextmanager
    def _holding(self, hold: bool) -> Iterator[None]:
        thread = threading.get_ident()
        held = thread in self._workers
        (self._workers.add if hold else self._workers.discard)(thread)
        try:
            yield
        finally:
            (self._workers.add if held else self._workers.discard)(thread)
