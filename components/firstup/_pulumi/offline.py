"""Runs a piece of a program with no engine, so that commands read arguments and config just as a deployment does."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import pulumi
from pulumi.runtime import rpc, settings
from pulumi.runtime.stack import run_pulumi_func


@dataclass
class Evaluation(pulumi.runtime.Mocks):
    result: Any = field(default=None, repr=False)
    """What the program returned, with its Outputs resolved."""
    inputs: list[dict[str, Any]] = field(default_factory=list, repr=False)
    """Of each resource, as its provider would get them."""
    warnings: list[str] = field(default_factory=list)

    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str | None, dict[Any, Any]]:
        self.inputs.append({key: rpc.unwrap_rpc_secret(value) for key, value in args.inputs.items()})
        return args.name, args.inputs

    def call(self, args: pulumi.runtime.MockCallArgs) -> tuple[dict[Any, Any], list[tuple[str, str]] | None]:
        return {}, [(args.token, "needs an engine")]


class _Collector(logging.Logger):
    def __init__(self, messages: list[str]) -> None:
        super().__init__("firstup", logging.WARNING)
        self._messages = messages

    def handle(self, record: logging.LogRecord) -> None:
        self._messages.append(record.getMessage())


def evaluate(
    program: Callable[[], Any],
    *,
    project: str = "project",
    stack: str = "stack",
    config: Mapping[str, str] | None = None,
    secret_keys: Collection[str] = (),
) -> Evaluation:
    evaluation = Evaluation()

    def keep(result: Any) -> None:
        evaluation.result = result

    def start() -> None:
        pulumi.Output.from_input(program()).apply(keep)

    async def run() -> None:
        # The first error is raised from here. Futures that depended on it would each log it again.
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        settings.reset_options()
        settings.set_root_resource(None)  # type: ignore[arg-type]
        pulumi.runtime.set_all_config(dict(config or {}), list(secret_keys))
        pulumi.runtime.set_mocks(evaluation, project, stack, preview=False, logger=_Collector(evaluation.warnings))
        await run_pulumi_func(start)

    contextvars.Context().run(asyncio.run, run())
    return evaluation
