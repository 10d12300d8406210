"""The one object that every simulated service is given."""

import os
import random
import re
import subprocess
import threading
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from firstup_sandbox.accounts import Keyring
from firstup_sandbox.core.clock import Clock
from firstup_sandbox.core.delays import Delay
from firstup_sandbox.core.journal import Journal
from firstup_sandbox.core.name_server import NameServer
from firstup_sandbox.layout import Settings

# What Pulumi, EKS and EC2 add to names differs from run to run, and must not change a seed's delays.
_RANDOM_SUFFIX = re.compile(r"-?[0-9a-f]{7,}\b")


class World:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.clock = Clock(settings.speed)
        files = [settings.own_journal, *([Path(settings.journal)] if settings.journal else [])]
        self.journal = Journal(files, self.clock.now)
        self.keyring = Keyring(settings)
        self.names = NameServer(self.journal, settings.speed)
        self._draws: Counter[tuple[str, Delay | None]] = Counter()

    def draw(self, delay: Delay, subject: str) -> float:
        usual = delay.draw(self.settings.seed, self._draw_key(subject, delay))
        rng = self.hostile_rng(f"{subject} {delay}")
        return (delay.draw_tail(rng) if rng else None) or usual

    def hostile_rng(self, subject: str, *, seed: int | None = None) -> random.Random | None:
        """Under hostile timing, a generator that repeats for the same seed, subject and number of draws."""
        return self.seeded_rng(subject, seed=seed) if self.settings.hostile else None

    def seeded_rng(self, subject: str, *, seed: int | None = None) -> random.Random | None:
        """The same for any run with a seed."""
        if self.settings.seed is None:
            return None
        return random.Random(f"{self.settings.seed if seed is None else seed} {self._draw_key(subject, None)}")

    def _draw_key(self, subject: str, delay: Delay | None) -> str:
        stable = _RANDOM_SUFFIX.sub("", subject)
        self._draws[stable, delay] += 1
        return f"{stable} {self._draws[stable, delay]}"

    def background(self, job: Callable[[], object]) -> None:
        """Run a job in a thread. If it crashes, the run ends: a half-dead cloud would give false verdicts."""

        def guarded() -> None:
            try:
                job()
            except Exception:
                traceback.print_exc()
                os._exit(1)

        threading.Thread(target=guarded, daemon=True).start()

    def later(self, seconds: float, job: Callable[[], object]) -> None:
        """Run a step of the simulation after a cloud delay. Its real work takes no cloud time."""
        due = self.clock.now() + seconds

        def step() -> None:
            with self.clock.working():
                self.clock.sleep(due - self.clock.now())
                job()

        self.background(step)

    def start_program(self, name: str, arguments: list[str], log: Path) -> subprocess.Popen[bytes]:
        with log.open("ab") as output:
            return subprocess.Popen([self.settings.program(name), *arguments], stdout=output, stderr=output)
