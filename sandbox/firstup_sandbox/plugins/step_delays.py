"""Holds back half of the engine's creates and deletes, so that whatever has no edge to them overtakes them.

Pulumi promises no order between unconnected resources, and a throttled provider may retry one for minutes.
"""

import contextlib
import threading
import time
from collections.abc import Iterator

from firstup_sandbox.core.world import World

_MAX_HOLD = 900  # Longer than a control plane and its nodes take, and shorter than nodes wait for a CNI.
_MAX_NAMED_HOLD = 3600
_IDLE, _IDLE_REAL_SECONDS = 20, 0.4


class StepDelays:
    def __init__(self, world: World) -> None:
        self._world = world
        self._lock = threading.Lock()
        self._held: list[tuple[int, float]] = []
        self._released = 0
        self._running = 0
        self._last_call = (0.0, 0.0)

    @contextlib.contextmanager
    def call(self, step: str | None) -> Iterator[None]:
        """Surrounds every call of the engine's. `step` names one that changes the cloud, and so may be held."""
        # Seeds 1 and 2 hold back opposite halves, as do 3 and 4, so that two runs try every step.
        pair, half = divmod((self._world.settings.seed or 0) + 1, 2)
        if step and step in (named := self._world.settings.lagging):
            self._hold(step, (-1, named.index(step)), _MAX_NAMED_HOLD)
        elif step and (rng := self._world.hostile_rng(step, seed=pair)) and rng.randrange(2) == half:
            self._hold(step, (self._released, rng.random()), _MAX_HOLD)
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def _hold(self, step: str, rank: tuple[int, float], longest: float) -> None:
        """Until the engine has nothing else to do. Later arrivals go first, so an early step is passed by the most."""
        clock, start = self._world.clock, self._world.clock.now()
        with self._lock:
            self._held.append(rank)
        self._count(0)
        clock.wait_for(lambda: self._is_next(rank), longest)
        self._count(0)
        with self._lock:
            self._held.remove(rank)
            self._released += 1
        self._world.journal.record(f"step/{step}", "held back", delay=round(clock.now() - start))

    def _is_next(self, rank: tuple[int, float]) -> bool:
        with self._lock:
            cloud, real = self._last_call
            is_idle = self._world.clock.now() - cloud >= _IDLE and time.monotonic() - real >= _IDLE_REAL_SECONDS
            return is_idle and not self._running and rank == max(self._held)

    def _count(self, change: int) -> None:
        with self._lock:
            self._running += change
            self._last_call = (self._world.clock.now(), time.monotonic())
