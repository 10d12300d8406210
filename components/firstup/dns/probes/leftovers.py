"""Tells the user which hand-made records the stack no longer needs."""

import contextlib
from collections.abc import Iterator

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.status import Ready


@contextlib.contextmanager
def probe(job: Job) -> Iterator[Check]:
    # A record that points at a released address hands the name to that address's next owner.
    for record in job.condition["holds"]:
        job.warn(f"An entry of the stack no longer needs this DNS record. Delete it, unless another does: {record}")
    yield lambda: Ready("nothing to wait for")
