"""A stack for asyncio."""

import asyncio
import contextlib
import functools
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from inspect import isawaitable
from typing import TypeVar

from firstup.automation import operations
from firstup.automation.definition import Definition, Env, with_env
from firstup.automation.events import Event, OnEvent
from firstup.automation.result import Result
from firstup.errors import LockError

T = TypeVar("T")


class AsyncStack(Definition):
    """`Stack`, with methods to await.

    `on_event` runs on the event loop, and may be a coroutine function. A cancelled call ends once the engine has saved
    its state and released its lock.
    """

    async def preview(self, *, env: Env | None = None, on_event: OnEvent | None = None) -> Result:
        return await _in_thread(functools.partial(operations.preview, with_env(self, env), on_event=_on_loop(on_event)))

    async def up(self, *, env: Env | None = None, on_event: OnEvent | None = None) -> Result:
        return await _in_thread(functools.partial(operations.up, with_env(self, env), on_event=_on_loop(on_event)))

    async def refresh(self, *, env: Env | None = None, on_event: OnEvent | None = None) -> Result:
        return await _in_thread(functools.partial(operations.refresh, with_env(self, env), on_event=_on_loop(on_event)))

    async def destroy(
        self,
        *,
        remove: bool = False,
        check_outside_objects: bool = True,
        env: Env | None = None,
        on_event: OnEvent | None = None,
    ) -> Result:
        destroy = functools.partial(operations.destroy, remove=remove, check_outside_objects=check_outside_objects)
        return await _in_thread(functools.partial(destroy, with_env(self, env), on_event=_on_loop(on_event)))

    async def unlock(self) -> None:
        await _in_thread(functools.partial(operations.unlock, self))

    @contextlib.asynccontextmanager
    async def ephemeral(self, *, on_event: OnEvent | None = None) -> AsyncIterator[Result]:
        await _in_thread(functools.partial(operations.require_unused, self))
        async with contextlib.AsyncExitStack() as way_out:
            way_out.push_async_callback(self.destroy, remove=True, on_event=on_event)
            try:
                result = await self.up(on_event=on_event)
            except LockError:
                way_out.pop_all()  # The stack is somebody else's.
                raise
            yield result


async def _in_thread(operation: Callable[[threading.Event], T]) -> T:
    # A thread of its own: the loop's few would make one stack wait a quarter of an hour for another.
    stop, thread = threading.Event(), ThreadPoolExecutor(1, "firstup")
    running = asyncio.wrap_future(thread.submit(operation, stop))
    thread.shutdown(wait=False)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        stop.set()
        while not running.done():
            with contextlib.suppress(asyncio.CancelledError, Exception):
                await asyncio.shield(running)
        raise


def _on_loop(on_event: OnEvent | None) -> OnEvent | None:
    if on_event is None:
        return None
    loop = asyncio.get_running_loop()

    async def deliver(event: Event) -> None:
        if isawaitable(answer := on_event(event)):
            await answer

    return lambda event: asyncio.run_coroutine_threadsafe(deliver(event), loop).result()
