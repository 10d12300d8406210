"""Keeps a workload that has no disruption budget serving through a drain, by evicting a third of its pods at a time."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable

from firstup.kube.objects import Object, is_leaving, is_true

# Replacements may never start, as when the pool's nodes were the only ones that fit. That must not stop the drain.
PATIENCE_SECONDS = 120
_BATCHES = 3


def serving_owner(pod: Object) -> str | None:
    """The UID of the controller that would replace the pod, if the pod serves."""
    owners = [owner["uid"] for owner in pod["metadata"].get("ownerReferences", []) if owner.get("controller")]
    return owners[0] if owners and is_true(pod, "Ready") and not is_leaving(pod) else None


class EvictionBatches:
    def __init__(self) -> None:
        self._serving_at_first: dict[str, int] = {}
        self._last_batch: dict[str, float] = {}

    def held_back(self, to_move: Iterable[Object], namespace_pods: Iterable[Object]) -> list[Object]:
        """Those of `to_move` whose turn has not come. The caller evicts the others."""
        serving, now, held = _by_owner(namespace_pods), time.monotonic(), []
        for owner, pods in _by_owner(to_move).items():
            at_first = self._serving_at_first.setdefault(owner, len(serving[owner]))
            if len(serving[owner]) >= at_first or now - self._last_batch[owner] >= PATIENCE_SECONDS:
                self._last_batch[owner] = now
                held += pods[max(1, math.ceil(at_first / _BATCHES)) :]
            else:
                held += pods
        return held


def _by_owner(pods: Iterable[Object]) -> defaultdict[str, list[Object]]:
    grouped = defaultdict(list)
    for pod in pods:
        if owner := serving_owner(pod):
            grouped[owner].append(pod)
    return grouped
