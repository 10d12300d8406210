"""A run has no network, so the launcher fetches the hosts' programs for it, if it ever starts a host."""

import contextlib
import os
import socket
import threading
from collections.abc import Iterator

from firstup_sandbox.errors import SandboxError
from firstup_sandbox.install.host_packages import ensure_host_programs
from firstup_sandbox.install.programs import EARLIER_KUBERNETES, ensure_packages

_PLAIN, _WITH_EARLIER = b"?", b"<"


@contextlib.contextmanager
def serving() -> Iterator[int]:
    """Gives the descriptor on which the run can ask."""
    outside, inside = socket.socketpair(type=socket.SOCK_SEQPACKET)

    def serve() -> None:
        with outside, contextlib.suppress(ConnectionError):
            while request := outside.recv(1):
                try:
                    ensure_host_programs()
                    if request == _WITH_EARLIER:
                        ensure_packages(EARLIER_KUBERNETES, "an earlier Kubernetes")
                    outside.send(b"\n")
                except (SandboxError, OSError) as error:
                    outside.send(str(error).encode())

    threading.Thread(target=serve, daemon=True).start()
    with inside:
        yield inside.fileno()


def fetch_host_programs(descriptor: int, *, with_earlier: bool) -> str:
    """From inside a run. Returns what went wrong, if anything did."""
    os.write(descriptor, _WITH_EARLIER if with_earlier else _PLAIN)
    return os.read(descriptor, 4096).decode().strip()
