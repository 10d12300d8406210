"""One node of the graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from firstup_policies.graph.tokens import GATE
from firstup_policies.graph.values import dig, text

PROVIDER_PREFIX = "pulumi:providers:"


class Resource:
    """A resource, over its entry in the format of `pulumi stack export`. The graph fills in its edges."""

    __slots__ = ("bit", "edges", "inputs", "parent", "provider", "state", "type", "upstream", "urn")

    def __init__(self, urn: str, token: str, state: dict[str, Any]) -> None:
        self.urn = urn
        self.type = token
        self.state = state
        # A resource that is only read has its facts in its outputs.
        self.inputs: Any = state.get("outputs" if state.get("external") else "inputs")
        self.parent: Resource | None = None
        self.provider: Resource | None = None
        self.edges: list[Resource] = []
        self.bit = -1
        self.upstream = -1

    def __repr__(self) -> str:
        return f"<{self.label}>"

    @property
    def name(self) -> str:
        return self.urn.split("::", 3)[-1]

    @property
    def kind(self) -> str:
        return self.type.rpartition(":")[2]

    @property
    def label(self) -> str:
        """How messages name it."""
        kind = f"{self.kind} provider" if self.is_provider else _shown(text(self.state, "type") or self.type)
        return f'{kind} "{self.name}"'

    @property
    def is_provider(self) -> bool:
        return self.type.startswith(PROVIDER_PREFIX)

    @property
    def is_default_provider(self) -> bool:
        name = self.name
        return self.is_provider and (name == "default" or name.startswith("default_"))

    @property
    def is_component(self) -> bool:
        return not self.state.get("custom")

    @property
    def is_external(self) -> bool:
        """The stack reads it, and neither creates nor deletes it."""
        return bool(self.state.get("external"))

    def get(self, *path: str) -> Any:
        return dig(self.inputs, *path)

    def text(self, *path: str) -> str:
        return text(self.inputs, *path)

    def output(self, *path: str) -> str:
        return text(self.state.get("outputs"), *path)

    def parents(self) -> Iterator[Resource]:
        """Nearest first."""
        parent = self.parent
        while parent is not None:
            yield parent
            parent = parent.parent

    def after(self, other: Resource) -> bool:
        """Whether this is created after `other`, and so deleted before it."""
        return other.bit >= 0 and self.upstream >> other.bit & 1 == 1 and other is not self

    def after_any(self, others: Iterable[Resource]) -> bool:
        return any(map(self.after, others))

    def unordered_with(self, other: Resource) -> bool:
        return other is not self and not self.after(other) and not other.after(self)


@cache
def _shown(token: str) -> str:
    """`aws:eks:NodeGroup` for `aws:eks/nodeGroup:NodeGroup`, as Pulumi displays it."""
    if token == GATE:
        return "firstup:Gate"
    start, _, kind = token.rpartition(":")
    module, _, file = start.rpartition("/")
    return f"{module}:{kind}" if module and file.lower() == kind.lower() else token
