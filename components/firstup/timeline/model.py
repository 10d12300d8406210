"""A deployment as steps in time. It holds names and times, and no resource's inputs or outputs."""

from dataclasses import dataclass
from typing import Literal

GATE_TYPE = "pulumi-python:dynamic/firstup:Gate"


def type_of(urn: str) -> str:
    return urn.split("::", 3)[2].rpartition("$")[2]


@dataclass(frozen=True, kw_only=True)
class Step:
    """One operation on one resource. Times are whole seconds since the deployment began, as the engine gives them.

    Example:
        slowest = max(result.timeline.steps, key=lambda step: step.seconds)
    """

    urn: str
    op: str
    """Pulumi's word: `create`, `update`, `delete`, `refresh`, `create-replacement` and so on."""
    start: int
    end: int
    outcome: Literal["done", "failed", "unfinished"]

    @property
    def name(self) -> str:
        """The resource's name in the program, such as `shop-system`."""
        return self.urn.split("::", 3)[-1]

    @property
    def type(self) -> str:
        """The resource's type, such as `aws:eks/nodeGroup:NodeGroup`."""
        return type_of(self.urn)

    @property
    def is_gate(self) -> bool:
        """Whether the resource is one of firstup's gates."""
        return self.type == GATE_TYPE

    @property
    def seconds(self) -> int:
        """How long the step took."""
        return self.end - self.start


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """Where the time of one run went.

    Example:
        print([step.name for step in result.timeline.critical_path])
    """

    seconds: int
    """The length of the whole run."""
    steps: tuple[Step, ...]
    """In the order in which they started. Components and unchanged resources are left out."""
    critical_path: tuple[Step, ...]
    """The chain that ends with the last step to finish, each step following the one that it waited for."""

    @property
    def gate_seconds(self) -> int:
        """How much of the critical path was spent in gates."""
        return sum(step.seconds for step in self.critical_path if step.is_gate)
