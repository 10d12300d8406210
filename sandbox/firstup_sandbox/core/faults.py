"""Calls to a cloud's API that fail for no fault of the caller's."""

import socket
from typing import Literal

from werkzeug import Request

from firstup_sandbox.core.world import World

Fault = Literal["throttled", "server-error", "dropped"]

_SHARE = 0.1
_FAULTS: tuple[Fault, ...] = ("throttled", "throttled", "server-error", "dropped")

# What the real providers and the clouds' own services do about these. Their pauses are short, as in cloud time.
ATTEMPTS = 25
RETRY_REAL_SECONDS = 0.02


def inject(world: World, api: str, request: Request) -> Fault | None:
    """The fault that this call meets, before it has any effect. A dropped call's connection is closed on return."""
    rng = world.hostile_rng(f"call to {api}")
    if rng is None or rng.random() >= _SHARE:
        return None
    fault = rng.choice(_FAULTS)
    world.journal.record(f"api/{api}", fault)
    if fault == "dropped":
        request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
    return fault
