"""How long an EKS token lasts. None is refused before the time that it states.

A token that a program holds on to expires in cloud time, as it would during a real cluster's creation. One that a
client fetched through its kubeconfig's command lasts the real time that it states: that client would have renewed it.
"""

import hashlib
from pathlib import Path

from firstup_sandbox.layout import Settings

LIFE_SECONDS = 900
STATED_SECONDS = 840
FRESH_REAL_SECONDS = 10
"""However fast the clock, a client needs a moment to use the token that it has just made."""


def stated_real_seconds(settings: Settings) -> float:
    # A second less, since a signature's time is rounded down.
    return max(STATED_SECONDS / settings.speed, FRESH_REAL_SECONDS - 1) - 1


def mark_renewable(settings: Settings, token: str) -> None:
    _mark(settings, token).touch()


def is_renewable(settings: Settings, token: str) -> bool:
    return _mark(settings, token).exists()


def _mark(settings: Settings, token: str) -> Path:
    return settings.folder("tokens") / hashlib.sha256(token.encode()).hexdigest()
