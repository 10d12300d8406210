"""The guard of a stack's `name` and `kind`. The cluster's own guard cannot see them change: its URN changes too."""

import asyncio
import contextlib
from collections.abc import Iterator

import pulumi

from firstup.errors import GateError
from firstup.gates.base import Condition, GateRun, Guard
from firstup.gates.edits import edits
from firstup.gates.guard import Fixed, refusal_of, stored_keys, warn_of_accepted
from firstup.gates.resource import Gate

_LOSS = "make another cluster and delete this one, with all that is in it"


@contextlib.contextmanager
def stack_guard(name: str, kind: str) -> Iterator[pulumi.ResourceOptions]:
    """Gives the options of the stack's only cluster. The gate is made last, so a refused cluster registers nothing."""
    gates: list[Gate] = []
    made: asyncio.Future[list[Gate]] = asyncio.get_event_loop().create_future()
    try:
        yield pulumi.ResourceOptions(depends_on=pulumi.Output.from_input(made))
        keys = stored_keys({"name": Fixed(name), "kind": Fixed(kind)}, _LOSS)
        condition = {"name": name, "keys": keys, "ownsCluster": kind != "existing"}
        gates.append(Gate("cluster-guard", kind=StackGuard, condition=condition))
    finally:
        made.set_result(gates)


class StackGuard(Guard):
    """It has no backstop, and refuses by itself."""

    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        record = gate.previous
        if record and record["ownsCluster"]:
            made = edits(record["keys"], gate.condition["keys"])
            if refusal := refusal_of(record["name"], made):
                raise GateError(refusal)
            warn_of_accepted(gate, record["name"], made)
        return gate.condition
