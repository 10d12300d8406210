"""Lets a cluster's nodes take a disruptive step one at a time.

Workers have no edges among them, so that they join together. All steps of a deployment run in this one process.
"""

import threading
from collections import defaultdict
from dataclasses import dataclass

from firstup._support.status import Failed, Waiting
from firstup.kubeadm.steps.remote import StepError, Steps


@dataclass
class _Queue:
    holder: str = ""
    done: int = 0
    has_failed: bool = False


_queues: defaultdict[str, _Queue] = defaultdict(_Queue)
_lock = threading.Lock()


def take(cluster: str, name: str) -> Steps:
    """Each node has its whole deadline for its own turn, however many are ahead. A step that starts again keeps it."""
    queue = _queues[cluster]
    seen = queue.done
    while True:
        with _lock:
            holder = queue.holder = queue.holder or name
            has_moved, seen = queue.done > seen, queue.done
        if queue.has_failed:
            raise StepError(Failed(f"{name} was left as it is, since {holder} failed", advice=f"Fix {holder}."))
        if has_moved or holder != name:
            yield Waiting(f"{name} waits for its turn", advice=f"See to {holder}.", restarts_deadline=has_moved)
        if holder == name:
            return


def end(cluster: str, name: str, *, has_passed: bool) -> None:
    """After a failure nobody gets a turn: the same change would break the next node too."""
    with _lock:
        queue = _queues[cluster]
        if queue.holder == name and has_passed:
            queue.holder, queue.done = "", queue.done + 1
        elif queue.holder == name:
            queue.has_failed = True
