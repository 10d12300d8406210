"""A change to a zone, on its way to each of the zone's servers."""

import math
import threading
from collections.abc import Mapping
from functools import partial

from firstup_sandbox.core.delays import Delay
from firstup_sandbox.core.world import World
from firstup_sandbox.core.zones import Key, RecordSet, Zone


def propagate(
    world: World, zone: Zone, changes: Mapping[Key, RecordSet | None], delay: Delay, subject: str = ""
) -> threading.Event:
    """None removes a record. The last server has it after `delay`, the others evenly before; then the event is set.

    `subject` picks the delay under a seed, for a name that differs from run to run.
    """
    serial, late, done, lock = next(zone.serials), set(zone.servers), threading.Event(), threading.Lock()
    names = sorted({name for name, _ in changes})
    seconds = world.draw(delay, subject or f"dns/{' '.join(names)}")
    zone.wanted = {key: record for key, record in (zone.wanted | dict(changes)).items() if record}

    def note(event: str, **details: object) -> None:
        for name in names:
            world.journal.record(f"dns/{name}", event, hazard=None, **details)

    def arrive(server: str) -> None:
        world.clock.wait_for(lambda: world.names.faults[server] != "stuck", math.inf)
        with lock:
            late.remove(server)
            note("reached", server=server)
            if not late:
                note("published" if any(changes.values()) else "withdrawn")
            for key, record in changes.items():
                zone.views[server].take(serial, key, record)
            if not late:
                done.set()

    note("changed", delay=seconds)
    for position, server in enumerate(zone.servers, 1):
        world.later(seconds * position / len(zone.servers), partial(arrive, server))
    return done


def propagate_difference(world: World, zone: Zone, records: Mapping[Key, RecordSet], delay: Delay) -> threading.Event:
    """Make `records` all that the zone has."""
    changed = {key: records.get(key) for key in {*records, *zone.wanted} if records.get(key) != zone.wanted.get(key)}
    return propagate(world, zone, changed, delay)
