"""The resource that every gate is, as the program declares it."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeVar, overload

import pulumi
from pulumi import dynamic
from pydantic.alias_generators import to_camel

from firstup._pulumi.edges import after
from firstup._pulumi.interrupts import hide_interrupt_traceback
from firstup.gates.base import Condition, GateKind
from firstup.gates.kinds import name_of
from firstup.gates.lifecycle import FORMAT
from firstup.gates.skipping import note_declared
from firstup.spec import Args, parse
from firstup.spec.values import Duration

T = TypeVar("T")

Timeout = str | float | timedelta
DEFAULT_TIMEOUT = timedelta(minutes=10)
# `firstup.gates.entry.GateProvider()`, pickled and in Base64, as every gate's state holds it.
PICKLED_PROVIDER = "gASVKwAAAAAAAACME2ZpcnN0dXAuZ2F0ZXMuZW50cnmUjAxHYXRlUHJvdmlkZXKUk5QpgZQu"


class _Deadline(Args):
    timeout: Duration | None = None


class GateArgs(Args):
    """The arguments of a public gate, which `firstup wait` takes too."""

    def as_condition(self) -> Condition:
        return {to_camel(key): value for key, value in self}


def read_timeout(timeout: Timeout | None, where: str) -> timedelta | None:
    return parse(_Deadline, {"timeout": timeout}, where=where).timeout


class Gate(dynamic.Resource, module="firstup", name="Gate"):
    """A resource that is created once a condition holds, and checks again when its inputs or `triggers` change."""

    found: pulumi.Output[dict[str, Any]]
    """What the gate saw when it last passed. Unknown in a preview that plans to run it."""

    def __init_subclass__(cls) -> None:
        # One type token for all kinds, since it is stored in state.
        super().__init_subclass__(module="firstup", name="Gate")

    def __init__(
        self,
        name: str,
        *,
        kind: type[GateKind],
        condition: pulumi.Input[Mapping[str, Any]],
        access: pulumi.Input[Mapping[str, Any]] | None = None,
        timeout: Timeout | None = None,
        triggers: Sequence[Any] = (),
        configured_at: str | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        opts = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(additional_secret_outputs=["access"]))
        urn = pulumi.create_urn(name, f"pulumi-python:{self._resource_type_name}", opts.parent)
        props = {
            "format": FORMAT,
            "kind": name_of(kind),
            "name": name,
            "condition": condition,
            "access": None if access is None else pulumi.Output.secret(access),
            "triggers": list(triggers) if isinstance(triggers, list | tuple) else [triggers],
            "timeout": (read_timeout(timeout, name) or DEFAULT_TIMEOUT).total_seconds(),
            "configuredAt": configured_at,
            # Its URN, as a bare future: the Output would make the gate depend on its own parent.
            "row": asyncio.ensure_future(urn.future()),
            "found": None,
            "__provider": PICKLED_PROVIDER,
        }
        note_declared(name)
        hide_interrupt_traceback()
        # Past `dynamic.Resource`, whose pickling wraps a method of `pickle` once more for each resource, for good.
        pulumi.CustomResource.__init__(self, f"pulumi-python:{self._resource_type_name}", name, props, opts)

    @overload
    def guard(self, value: pulumi.Output[T]) -> pulumi.Output[T]: ...

    @overload
    def guard(self, value: T) -> pulumi.Output[T]: ...

    def guard(self, value: Any) -> pulumi.Output[Any]:
        """Returns `value` as an Output that makes every resource that takes it wait for this gate.

        The value stays known in previews.
        """
        return after(value, [self])
