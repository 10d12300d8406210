"""The process in which Pulumi runs dynamic providers. All use of its private parts is here, and optional."""

import contextlib
import functools
import gc
import re
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

import grpc
import pulumi
from pulumi.runtime.proto import engine_pb2, engine_pb2_grpc

from firstup._support.text import printable
from firstup.errors import FirstupError

_SPARE_THREADS = 4
_LOG_SECONDS = 5
_ALLOCATIONS_PER_COLLECTION = 100_000

cancelled = threading.Event()
"""Set once the engine cancels the deployment, as on Ctrl-C, or is gone."""

_lock = threading.Lock()
_waiting = 0

if "pulumi.dynamic" in sys.orig_argv:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)  # This process mostly loads SDKs, which make little garbage.


@contextlib.contextmanager
def long_call() -> Iterator[None]:
    """Hold one of the server's threads for long, without holding up other calls.

    The SDK serves four calls at a time. If its pool is not where we expect it, that limit stays.
    """
    global _waiting
    with _lock:
        _waiting += 1
        _watch_engine()
        try:
            pool = threading.current_thread()._args[0]()  # type: ignore[attr-defined]
            _grow(pool, _waiting + _SPARE_THREADS)
            _hear_cancel(pool)
        except (AttributeError, IndexError, TypeError):
            _warn_of_unknown_host()
    try:
        yield
    finally:
        with _lock:
            _waiting -= 1


@functools.cache
def _warn_of_unknown_host() -> None:
    if _engine_address():
        warn(
            "",
            "With this version of the pulumi package, only four gates can wait at a time, and Ctrl-C does not reach "
            "them. Upgrade firstup, or install an older pulumi package.",
        )


def _grow(pool: ThreadPoolExecutor, threads: int) -> None:
    # Raising the limit is not enough: after a burst the pool overcounts its idle threads, and starts no new one.
    pool._max_workers = max(pool._max_workers, threads)
    enough = threading.Event()
    try:
        while len(pool._threads) < threads:
            pool.submit(enough.wait)
    finally:
        enough.set()


def _hear_cancel(pool: ThreadPoolExecutor) -> None:
    """The SDK's `Cancel` does nothing and is already bound, so watch for it on its way into the pool."""
    if "submit" in vars(pool):
        return
    submit = pool.submit

    def watch(*args: Any, **kwargs: Any) -> Any:
        if any(getattr(arg, "__name__", None) == "Cancel" for arg in args):
            cancelled.set()
        return submit(*args, **kwargs)

    vars(pool)["submit"] = watch


@functools.cache
def _watch_engine() -> None:
    """A killed engine leaves this process behind, where a gate would poll, or change hosts, until its deadline."""

    def watch(host: str, port: str) -> None:
        while True:
            try:
                with socket.create_connection((host, int(port))) as line, contextlib.suppress(ConnectionResetError):
                    while line.recv(1024):  # The engine hangs up on a silent caller after minutes, or when it ends.
                        pass
            except OSError as error:
                if isinstance(error, ConnectionRefusedError):
                    cancelled.set()
                return

    if address := _engine_address():
        threading.Thread(target=watch, args=address.split(":"), daemon=True).start()


def hide_tracebacks() -> None:
    """The SDK sends the engine a formatted traceback. After this, our errors go without, and others keep theirs."""

    def format_exc() -> str:
        return traceback.format_exc(limit=0 if isinstance(sys.exception(), FirstupError) else None)

    server = vars(sys.modules["__main__"])
    if "DynamicResourceProviderServicer" in server:
        server["traceback"] = SimpleNamespace(**{**vars(traceback), "format_exc": format_exc})


def tell(urn: str, message: str) -> None:
    """Put a line on the resource's row that also stays in the diagnostics."""
    _log(engine_pb2.LogRequest(severity=engine_pb2.INFO, message=printable(message), urn=urn))


def show(urn: str, message: str) -> None:
    """Put a passing line on the resource's row."""
    _log(engine_pb2.LogRequest(severity=engine_pb2.INFO, message=printable(message), urn=urn, ephemeral=True))


def warn(urn: str, message: str) -> None:
    """Put a line that stays in the diagnostics, and in a CI log."""
    if not _log(engine_pb2.LogRequest(severity=engine_pb2.WARNING, message=printable(message), urn=urn)):
        print(f"warning: {printable(message)}", file=sys.stderr, flush=True)


def announce_program() -> None:
    """In the program. The engine keeps the stack's URN for whoever asks, and no SDK sets it any more."""
    stack, project = pulumi.get_stack(), pulumi.get_project()
    urn = f"urn:pulumi:{stack}::{project}::pulumi:pulumi:Stack::{project}-{stack}"
    engine: Any = pulumi.runtime.settings.get_engine()
    with contextlib.suppress(AttributeError, grpc.RpcError):  # Mocks have no such call.
        engine.SetRootResource(engine_pb2.SetRootResourceRequest(urn=urn))


def may_have_program() -> bool:
    """False if the engine says that no program has announced itself, as in a destroy."""
    try:
        return bool(_engine().GetRootResource(engine_pb2.GetRootResourceRequest(), timeout=_LOG_SECONDS).urn)
    except (AttributeError, grpc.RpcError):
        return True


def _log(request: engine_pb2.LogRequest) -> bool:
    engine = _engine()
    try:
        return engine is not None and engine.Log(request, timeout=_LOG_SECONDS) is not None
    except grpc.RpcError:
        return False


def _engine_address() -> str | None:
    return next((arg for arg in sys.argv[1:] if re.fullmatch(r"(127\.0\.0\.1|localhost):\d+", arg)), None)


@functools.cache
def _engine() -> Any:
    if (address := _engine_address()) is None:
        return None
    return engine_pb2_grpc.EngineStub(grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]))
