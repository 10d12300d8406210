"""A stack for asyncio."""

import asyncio
import contextlib
import functools
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from inspect import isawaitable
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from pulumi import automation as auto

from firstup.automation.command import stop_request
from firstup.automation.definition import Definition
from firstup.automation.events import Event, OnEvent
from firstup.automation.result import Result
from firstup.automation.stack import Stack, require_unused
from firstup.errors import LockError

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    method: Callable[Concatenate[Stack, P], T],
) -> Callable[Concatenate[Definition, P], Coroutine[Any, Any, T]]:
    """For the methods of `Stack` that read only the fields of `Definition`."""

    @functools.wraps(method)
    async def call(stack: Definition, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if on_event := kwargs.get("on_event"):
            kwargs["on_event"] = _on_loop(cast(OnEvent, on_event))
        return await _in_thread(lambda: method(cast(Stack, stack), *args, **kwargs))

    return call


class AsyncStack(Definition):
    """`Stack` for asyncio, with the same arguments and with methods to await.

    `on_event` runs on the event loop, and may be a coroutine function. A cancelled call ends once the engine has saved
    its state and released its lock.

    Example:
        result = await AsyncStack("acme", cluster, project="tenants").up()
    """

    preview = _awaitable(Stack.preview)
    up = _awaitable(Stack.up)
    refresh = _awaitable(Stack.refresh)
    destroy = _awaitable(Stack.destroy)
    outputs = _awaitable(Stack.outputs)
    unlock = _awaitable(Stack.unlock)

    @contextlib.asynccontextmanager
    async def pulumi_stack(self) -> AsyncIterator[auto.Stack]:
        """`Stack.pulumi_stack`, for `async with`. Pulumi's methods block: `await asyncio.to_thread(opened.history)`."""
        with contextlib.ExitStack() as opened:
            yield await _in_thread(lambda: opened.enter_context(Stack.pulumi_stack(cast(Stack, self))))

    @contextlib.asynccontextmanager
    async def ephemeral(self, *, on_event: OnEvent | None = None) -> AsyncIterator[Result]:
        """`Stack.ephemeral`, as `async with stack.ephemeral() as result`."""
        await _in_thread(lambda: require_unused(self))
        async with contextlib.AsyncExitStack() as way_out:
            way_out.push_async_callback(self.destroy, remove=True, on_event=on_event)
            try:
                result = await self.up(on_event=on_event)
            except LockError:
                way_out.pop_all()  # The stack is somebody else's.
                raise
            yield result


async def _in_thread(operation: Callable[[], T]) -> T:
    # A thread of its own: the loop's few would make one stack wait a quarter of an hour for another.
    stop = threading.Event()
    thread = ThreadPoolExecutor(1, "firstup", initializer=stop_request.set, initargs=(stop,))
    running = asyncio.wrap_future(thread.submit(operation))
    thread.shutdown(wait=False)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.set()
        while not running.done():
            with contextlib.suppress(asyncio.CancelledError, Exception):
                await asyncio.shield(running)
        raise


def _on_loop(on_event: OnEvent) -> OnEvent:
    loop = asyncio.get_running_loop()

    async def deliver(event: Event) -> None:
        if isawaitable(answer := on_event(event)):
            await answer

    return lambda event: asyncio.run_coroutine_threadsafe(deliver(event), loop).result()
