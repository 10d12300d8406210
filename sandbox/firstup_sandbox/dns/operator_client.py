"""How a person reaches a run's DNS operator: from inside the run, or from another terminal in the same folder."""

import contextlib
import json
import os
import socket
from collections.abc import Iterator
from pathlib import Path

from firstup_sandbox.errors import SandboxError
from firstup_sandbox.layout import CLOUD_MODULE, SETTINGS_VARIABLE, Settings

_CLOUD_COMMAND = f"\0-m\0{CLOUD_MODULE}\0".encode()


def tell_operator(action: str, **details: object) -> str:
    """Return the operator's answer. Raises `SandboxError` if there is none, or it is a refusal."""
    with socket_path(_run_root()) as path, socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(json.dumps({"action": action, **details}).encode() + b"\n")
        with connection.makefile() as answer:
            reply = json.load(answer)
    if "refused" in reply:
        raise SandboxError(f"{reply['refused']}.")
    return str(reply["said"])


@contextlib.contextmanager
def socket_path(root: str) -> Iterator[str]:
    """Through a handle on the folder, since a socket's path may have only about a hundred characters."""
    folder = os.open(root, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/dns-operator"
    finally:
        os.close(folder)


def _run_root() -> str:
    if SETTINGS_VARIABLE in os.environ:
        return Settings.loads(os.environ[SETTINGS_VARIABLE]).root
    roots = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").samefile(".") and (process / "cmdline").read_bytes().endswith(_CLOUD_COMMAND):
                entries = os.fsdecode((process / "environ").read_bytes()).split("\0")
                variables = dict(entry.partition("=")[::2] for entry in entries)
                roots.append(f"{process}/root{Settings.loads(variables[SETTINGS_VARIABLE]).root}")
    if len(roots) != 1:
        raise SandboxError(
            f"{len(roots) or 'No'} sandboxes are running in this folder. "
            "Use the folder in which just one was started, or run this inside it."
        )
    return roots[0]
