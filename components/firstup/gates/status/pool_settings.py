"""What a pool's provider would get wrong: keys whose removal it does not notice, and an autoscaled pool's size."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firstup.gates.probes import Job

Condition = Mapping[str, Any]

_AUTO_NAME = re.compile(r"(.+-)[0-9a-f]{7}")


def remember(job: "Job") -> dict[str, Any]:
    """The condition with `renewals`, which counts the edits that removed a key of `given`."""
    before = job.previous or {}
    return {**job.condition, "renewals": before.get("renewals", 0) + bool(_removed(before, job.condition))}


def refusal(old: Condition, new: Condition) -> str | None:
    """For a Kapsule pool. A new pool gets Scaleway's defaults, but the zone that the old one had."""
    kept = [
        key
        for key in _removed(old, new)
        if (new["isInDefaultZone"] is False if key == "zone" else old["pool"] == new["pool"])
    ]
    if not kept:
        return None
    keys = " and ".join(f"`{key}`" for key in kept)
    return (
        f"Removing {keys} would have no effect: the pool keeps what it has. "
        "Set the value that you want, or give the pool another name to get a new one with the default."
    )


def _removed(old: Condition, new: Condition) -> list[str]:
    return [key for key in old.get("given", ()) if key not in new["given"]]


def namesakes(name: str, names: Iterable[str]) -> list[str]:
    """The others that Pulumi named after the same resource. They stand in for a record of the pool's predecessor."""

    def stem(one: str) -> str | None:
        return found[1] if (found := _AUTO_NAME.fullmatch(one)) else None

    return [other for other in names if other != name and stem(name) and stem(other) == stem(name)]


def is_or_was_autoscaled(job: "Job") -> bool:
    """Then the size in the state says nothing, and the provider would see no change in a return to it."""
    return bool(job.condition["autoscaled"] or (job.previous or {}).get("autoscaled"))


def wanted_size(condition: Condition, live: int, inherited: int | None) -> int:
    """`inherited` is the size of the pool that this one replaces."""
    if not condition["autoscaled"]:
        return int(condition["size"])
    size = live if inherited is None else inherited
    if live > condition.get("notes", {}).get("startSize", condition["size"]):
        size = max(size, live)  # Nodes that an autoscaler has added to a new pool have pods on them.
    return int(min(max(size, condition["minSize"]), condition["maxSize"]))
