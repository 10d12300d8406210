"""Runs commands on a host, as root."""

import contextlib
import logging
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import paramiko

from firstup._support.status import Failed, Waiting
from firstup.ssh import keys

Target = Mapping[str, Any]
"""`address`, `port`, `user`, a `hostKey` unless this is the first contact, and perhaps a `jump` of the same form."""

_CONNECT_SECONDS = 20
_KEEPALIVE_SECONDS = 15
# A command stalls once what is unread fills the window, and its errors are read only after its output has ended.
_WINDOW_BYTES = 2**31 - 1
_LOST = (OSError, EOFError, paramiko.SSHException)

# paramiko logs a traceback for every connection that a booting host drops.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)


class SshError(Exception):
    def __init__(self, status: Waiting | Failed) -> None:
        super().__init__(status.seen)
        self.status = status


@dataclass(frozen=True)
class Result:
    status: int
    output: str
    errors: str


class Shell:
    def __init__(self, client: paramiko.SSHClient, target: Target) -> None:
        transport = client.get_transport()
        assert transport
        transport.set_keepalive(_KEEPALIVE_SECONDS)
        self.transport, self.address = transport, str(target["address"])
        self.host_key = keys.show(transport.get_remote_server_key())
        self._as_root = [] if target["user"] == "root" else ["sudo", "-n"]

    def run(self, *words: str, stdin: str = "", timeout: float | None = 120) -> Result:
        """Each word reaches the program as it is. Secrets go in `stdin`, since others can see arguments."""
        try:
            with self.transport.open_session(window_size=_WINDOW_BYTES, timeout=_CONNECT_SECONDS) as channel:
                channel.settimeout(timeout)
                channel.exec_command(shlex.join([*self._as_root, *words]))
                if stdin:
                    channel.sendall(stdin.encode())
                channel.shutdown_write()
                output, errors = channel.makefile("rb").read(), channel.makefile_stderr("rb").read()
                if (status := channel.recv_exit_status()) < 0:
                    raise EOFError("the connection closed")
        except _LOST as error:
            raise SshError(_unreachable(self.address, error)) from error
        return Result(status, output.decode(errors="replace"), errors.decode(errors="replace"))


@contextlib.contextmanager
def connect(target: Target, access: Mapping[str, Any]) -> Iterator[Shell]:
    """`access` has `privateKey` and `jumpPrivateKey`, where they are not left to the agent. Raises `SshError`."""
    address, port = target["address"], int(target["port"])
    with contextlib.ExitStack() as stack:
        try:
            tunnel = None
            if jump := target.get("jump"):
                through = stack.enter_context(connect(jump, {"privateKey": access.get("jumpPrivateKey")}))
                tunnel = through.transport.open_channel(
                    "direct-tcpip", (address, port), ("127.0.0.1", 0), timeout=_CONNECT_SECONDS
                )
            client = stack.enter_context(paramiko.SSHClient())
            _sign_in(client, target, access.get("privateKey"), tunnel)
        except paramiko.BadHostKeyException as error:
            raise SshError(_changed_key(address, error)) from None
        except paramiko.AuthenticationException:
            seen = f"{address} refuses the SSH key for {target['user']}"
            cause = "A new host accepts it only once cloud-init has put it in place."
            raise SshError(Waiting(seen, cause, "Check `ssh.user` and `ssh.private_key`.")) from None
        except _LOST as error:
            raise SshError(_unreachable(address, error)) from error
        except ValueError as error:
            raise SshError(Failed(f"`ssh.private_key` {error}")) from None
        yield Shell(client, target)


def _sign_in(client: paramiko.SSHClient, target: Target, key: str | None, tunnel: paramiko.Channel | None) -> None:
    address, port = target["address"], int(target["port"])
    if target.get("hostKey"):
        pinned = keys.public_key(target["hostKey"])
        client.get_host_keys().add(address if port == 22 else f"[{address}]:{port}", pinned.get_name(), pinned)
    else:
        # The caller pins what `Shell.host_key` then shows.
        client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
    client.connect(
        address,
        port,
        target["user"],
        pkey=keys.private_key(key) if key else None,
        allow_agent=not key,
        look_for_keys=not key,
        sock=tunnel,
        timeout=_CONNECT_SECONDS,
        banner_timeout=_CONNECT_SECONDS,
        auth_timeout=_CONNECT_SECONDS,
    )


def _unreachable(address: str, error: Exception) -> Waiting:
    return Waiting(
        f"no SSH connection to {address}",
        f"The last attempt ended with: {str(error) or type(error).__name__}",
        "Check that the host is up, and that its firewall admits this machine or `ssh.jump`.",
    )


def _changed_key(address: str, error: paramiko.BadHostKeyException) -> Failed:
    return Failed(
        f"the host key of {address} has changed: it is {error.key.fingerprint}, not {error.expected_key.fingerprint}",
        "The host was rebuilt, or another machine answers at its address. Nothing was sent to it.",
        "If you trust it, set its `host_key`, or pin it anew with `pulumi up --replace <URN of its SSH gate>`.",
    )
