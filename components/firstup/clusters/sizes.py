"""A pool's sizes, as a cloud takes them and as its gates store them."""

import re
from collections.abc import Iterable
from dataclasses import field
from typing import Any

import pulumi

from firstup.clusters.args import PoolArgs
from firstup.gates.base import Condition, GateKind

_AUTO_NAME = re.compile(r"(.+-)[0-9a-f]{7}")


def sizes_of(pool: PoolArgs) -> dict[str, Any]:
    return {
        "autoscaled": pool.autoscaled,
        "size": pool.desired,
        "minSize": pool.least,
        # Clouds want room for one node, even in an empty pool.
        "maxSize": pulumi.Output.from_input(pool.most).apply(lambda most: max(1, most)),
    }


def removed_keys(old: Condition, new: Condition) -> list[str]:
    return [key for key in old.get("given", ()) if key not in new["given"]]


def namesakes(name: str, names: Iterable[str]) -> list[str]:
    """The others that Pulumi named after the same resource. They stand in for a record of the pool's predecessor."""

    def stem(one: str) -> str | None:
        return found[1] if (found := _AUTO_NAME.fullmatch(one)) else None

    return [other for other in names if other != name and stem(name) and stem(other) == stem(name)]


class WithSizes(GateKind):
    """The sizes in a gate's condition."""

    autoscaled: bool
    size: int
    min_size: int
    max_size: int
    notes: dict[str, int] = field(default_factory=dict)

    @property
    def is_or_was_autoscaled(self) -> bool:
        """Then the size in the state says nothing, and the provider would see no change in a return to it."""
        return bool(self.autoscaled or (self.gate.previous or {}).get("autoscaled"))

    def wanted_size(self, live: int, inherited: int | None) -> int:
        """`inherited` is the size of the pool that this one replaces."""
        if not self.autoscaled:
            return self.size
        size = live if inherited is None else inherited
        if live > self.notes.get("startSize", self.size):
            size = max(size, live)  # Nodes that an autoscaler has added to a new pool have pods on them.
        return min(max(size, self.min_size), self.max_size)
