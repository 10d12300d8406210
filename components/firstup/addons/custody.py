"""An add-on's memory of earlier runs, and its way to look into the cluster while the program runs."""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pulumi

from firstup._pulumi.edges import child_of
from firstup._support.status import Ready
from firstup._support.text import printable
from firstup.addons import scope
from firstup.addons.context import AddonInstall, ClusterContext
from firstup.addons.gates.custody import CustodyRecord, Record, digest, is_first_format, remember
from firstup.errors import GateError
from firstup.gates.connection import Connection
from firstup.gates.loop import KUBERNETES, Clock, Outcome, wait_until
from firstup.gates.resource import Gate
from firstup.gates.skipping import skipped_names
from firstup.kube.client import KubeClient
from firstup.kube.objects import Address, Ref

T = TypeVar("T")

_PATIENCE_SECONDS = 120


class Custody:
    """The gate `<add-on>-custody`, as the program uses it."""

    def __init__(self, install: AddonInstall, context: ClusterContext, stated: Sequence[str]) -> None:
        """`stated` names the keys with a value that would outlive its removal."""
        self._install, self._context, self.name = install, context, f"{install.name}-custody"
        self.takes_over, addon = self.name in skipped_names(), install.addon
        release = Address("v3", addon.release)
        self.holds = sorted(map(str, [release] if addon.form == "helm" else map(Address.of, addon.objects)))
        # As bare futures: with an edge, `--continue-on-error` could skip the gate and hide what it remembers.
        self._access: asyncio.Future[Any] = asyncio.ensure_future(context.access.data.future())
        self._declared = asyncio.ensure_future(self._declare(stated))
        self.gate = Gate(
            self.name,
            kind=CustodyRecord,
            condition=self._declared,
            access=self._access,
            timeout=install.timeout,
            opts=child_of(install.parent),
        )
        self.memory = asyncio.ensure_future(self._recall())

    async def stored(self) -> Record | None:
        """The record as the engine has it, which is an old one if `--target` leaves the gate out."""
        condition: Record | None = await vars(self.gate)["condition"].future()
        return condition if condition and (is_first_format(condition) or "installed" in condition) else None

    async def has_run(self) -> bool:
        """False if the gate failed, or is new and left out. The engine then skips whatever depends on it."""
        return bool(await self.gate.id.future()) or (pulumi.runtime.is_dry_run() and bool(await self.stored()))

    def left_out(self, held: Ref) -> GateError:
        """For what exists under an old name, which such a run may delete without a look at the new one."""
        return GateError(
            f"{self._install.name}: this add-on is new and the run leaves it out, but {held.title} already exists. "
            "Make a move or a rename in an `up` without `--target` and `--exclude`."
        )

    async def provider(self) -> str:
        """As it stands in the record's `providers`."""
        record = await self.memory
        return f"{record['provider']}@{record['cluster']}"

    def is_emptied(self, key: str, value: Any) -> pulumi.Output[bool]:
        """Whether the key had a value in an earlier run, and has none now."""
        is_empty = (
            pulumi.Output.unsecret(value.apply(lambda known: not known))
            if isinstance(value, pulumi.Output)
            else not value
        )
        both = pulumi.Output.all(is_empty, self.memory)
        return both.apply(lambda known: bool(known[0]) and key in known[1]["everStated"])

    async def ask(self, question: Callable[[KubeClient], T]) -> T | None:
        """None only where nothing is at stake: in a preview, or while the stack has no such add-on."""
        access, is_preview = await self._access, pulumi.runtime.is_dry_run()
        is_registered = bool(await self.gate.id.future())
        if is_registered and not await self.stored():
            return None  # No engine has checked the gate, so this is a unit test on Pulumi's mocks.
        if access is None:
            if is_registered and not is_preview:
                raise GateError(
                    f"{self._install.name}: stopped, since its cluster failed and cannot be asked. Fix that."
                )
            return None
        answer, outcome = await asyncio.to_thread(_ask, access, question, 0 if is_preview else _PATIENCE_SECONDS)
        if not (isinstance(outcome.last, Ready) or is_preview):
            raise GateError(printable(outcome.explain(self._install.name)))
        if not isinstance(outcome.last, Ready):
            doubt = "The preview may show an object as deleted and created where the `up` only moves it."
            pulumi.log.warn(
                printable(f"The cluster could not be asked: {outcome.last.seen}. {doubt}"), self._install.parent
            )
        return answer

    async def ask_once(self, question: Callable[[KubeClient], T]) -> T | None:
        """Asks once, for what may go unanswered."""
        if (access := await self._access) is None or not await self.stored():
            return None
        return (await asyncio.to_thread(_ask, access, question, 0))[0]

    async def _declare(self, stated: Sequence[str]) -> Record:
        addon, context = self._install.addon, self._context
        identifier = await context.identifier.future()
        is_managed = (addon.form, addon.owner) == ("managed", "firstup") and context.has_cloud_addons
        is_guessed = any(scope.sent_to(item, addon.namespace) is not item for item in addon.objects)
        declared = {
            "cluster": identifier and digest(identifier),
            "provider": await context.provider_urn.future(),
            "owner": addon.owner,
            "holds": self.holds,
            "sentTo": addon.namespace if is_guessed and addon.owner == "firstup" else None,
            "managed": addon.name if is_managed else None,
            "stated": list(stated),
            "takesOver": self.takes_over,
        }
        return {key: value for key, value in declared.items() if value is not None}

    async def _recall(self) -> Record:
        return remember(await self.stored(), await self._declared)


def _ask(access: Any, question: Callable[[KubeClient], T], seconds: float) -> tuple[T | None, Outcome]:
    answers: list[T] = []

    def observe(client: KubeClient) -> Ready:
        answers.append(question(client))
        return Ready("answered")

    with contextlib.closing(Connection(access)) as connection:
        check = functools.partial(connection.ask, observe)
        # The loop's deadline would also cut short a long list of objects that is being answered.
        first = check()
        outcome = Outcome(first, 0)
        if seconds and not isinstance(first, Ready):
            outcome = wait_until(check, timeout=seconds, pace=KUBERNETES, report=lambda _: None, clock=Clock())
    return (answers[-1] if isinstance(outcome.last, Ready) else None), outcome
