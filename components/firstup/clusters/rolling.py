"""How long a provider may wait while a cloud renews a pool's nodes."""

import math

import pulumi

_BASE_MINUTES = 60
# A node's pods get up to 15 minutes to leave, and its successor has to boot.
_BATCH_MINUTES = 25
_LONGEST_MINUTES = 7 * 24 * 60


def update_timeouts(nodes: int | None, at_once: int | None = 1) -> pulumi.CustomTimeouts:
    """None stands for a number that is not known yet. The cloud itself ends an update that is stuck."""
    minutes = _LONGEST_MINUTES if nodes is None else _BASE_MINUTES + _BATCH_MINUTES * math.ceil(nodes / (at_once or 1))
    return pulumi.CustomTimeouts(update=f"{min(minutes, _LONGEST_MINUTES)}m")
