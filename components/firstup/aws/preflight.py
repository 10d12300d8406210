"""Questions that the program asks AWS, so that a preview can refuse what the `up` would fail on.

They bypass the provider, whose lookups fail the whole run when the deployer lacks the permission.
"""

import asyncio
from collections.abc import Callable
from typing import TypeVar

import pulumi

from firstup._pulumi.has_engine import has_engine
from firstup._support.status import Ready
from firstup._support.text import printable
from firstup.aws.identity import identity_of
from firstup.aws.session import ERRORS, Aws, calling, error_code
from firstup.errors import GateError
from firstup.gates.loop import CLOUD_API, Clock, wait_until

T = TypeVar("T")

_PATIENCE_SECONDS = 120


async def ask_aws(resource: pulumi.Resource, question: Callable[[Aws], T], doubt: str | None = None) -> T | None:
    """As the resource's provider. None without an answer, and then `doubt` is the warning."""
    if not has_engine() or (identity := await identity_of(resource).future()) is None:
        return None
    try:
        return await asyncio.to_thread(question, Aws(identity))
    except ERRORS as error:
        if doubt:
            pulumi.log.warn(f"{doubt} ({error_code(error)}).", resource)
        return None


async def insist(resource: pulumi.Resource, question: Callable[[Aws], T], about: str) -> T | None:
    """For an answer without which the run could replace something. None only on mocks, or for an unknown provider."""
    if not has_engine() or (identity := await identity_of(resource).future()) is None:
        return None
    aws, answers = Aws(identity), list[T]()

    def observe() -> Ready:
        answers.append(question(aws))
        return Ready("answered")

    outcome = await asyncio.to_thread(
        wait_until,
        calling(aws, observe),
        timeout=_PATIENCE_SECONDS,
        pace=CLOUD_API,
        report=lambda _: None,
        clock=Clock(),
    )
    if not answers:
        raise GateError(printable(outcome.explain(about)))
    return answers[-1]


async def is_planned(resource: pulumi.CustomResource) -> bool:
    """Whether this is a preview in which the resource is yet to be created."""
    return pulumi.runtime.is_dry_run() and not await resource.id.future()
