"""One step between two large sets of resources, in place of an edge from each to each."""

import pulumi

from firstup._pulumi.edges import Resources, child_of
from firstup.gates.base import GateKind
from firstup.gates.resource import Gate

_MAX_WITHOUT_A_JOIN = 8


def joined(name: str, parent: pulumi.Resource, before: Resources, followers: int) -> Resources:
    """What each of the followers must depend on to come after all of `before`."""
    if min(len(before), followers) <= _MAX_WITHOUT_A_JOIN:
        return before
    return [Gate(name, kind=Join, condition={}, opts=child_of(parent, *before))]


class Join(GateKind):
    pass
