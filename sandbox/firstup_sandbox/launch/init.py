"""The two processes that hold a run together.

The keeper makes the namespaces and dies with the launcher. Its child is PID 1 inside: it starts the cloud and
the command, and dies with the keeper. When PID 1 ends, the kernel ends every other process of the run.
"""

import contextlib
import errno
import os
import re
import select
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from firstup_sandbox.core.journal import summarise
from firstup_sandbox.errors import SandboxError
from firstup_sandbox.launch import environment, namespaces
from firstup_sandbox.launch.launcher import FORWARDED_INTERRUPT
from firstup_sandbox.layout import CLOUD_MODULE, RESOLVER_ADDRESS, Settings

_AWAITED = {signal.SIGCHLD, signal.SIGINT, FORWARDED_INTERRUPT}
_NOT_FOUND, _NOT_EXECUTABLE = 127, 126


def run_keeper(launcher: int, settings: Settings, command: Sequence[str]) -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        namespaces.enter()
        namespaces.die_with_parent()
        if os.getppid() != launcher:
            return 1
        keeper = os.pidfd_open(os.getpid())
        if (init := os.fork()) == 0:
            namespaces.die_with_parent()
            if select.select([keeper], [], [], 0)[0]:
                return 1
            _mount_private_files(settings)
    except OSError as error:
        raise SandboxError(f"Could not make private namespaces ({error}).\n{namespaces.HOW_TO_ENABLE}") from error
    if init == 0:
        return _supervise(settings, command)
    while True:
        if signal.sigwait(_AWAITED) == FORWARDED_INTERRUPT:
            os.kill(init, FORWARDED_INTERRUPT)
        ended, status = os.waitpid(init, os.WNOHANG)
        if ended:
            return _exit_status(status)


def _mount_private_files(settings: Settings) -> None:
    namespaces.mount_proc()
    namespaces.mount_tmpfs(Path(settings.root))
    replacements = {Path("/etc/resolv.conf"): f"nameserver {RESOLVER_ADDRESS}\n"}
    # systemd-resolved and nscd answer over Unix sockets, which a network namespace does not cut.
    if (switch := Path("/etc/nsswitch.conf")).exists():
        replacements[switch] = re.sub(r"(?m)^hosts:.*$", "hosts: files dns", switch.read_text())
    if (nscd := Path("/var/run/nscd")).is_dir():
        namespaces.mount_tmpfs(nscd)
    for target, text in replacements.items():
        copy = settings.folder("etc") / target.name
        copy.write_text(text)
        namespaces.bind(copy, target)


def _supervise(settings: Settings, command: Sequence[str]) -> int:
    variables = environment.prepare(settings, os.environ)
    cloud = _start_cloud(settings, variables)
    os.close(settings.host_requests)
    if signal.sigpending() & {signal.SIGINT, FORWARDED_INTERRUPT}:
        return 128 + signal.SIGINT
    try:
        child = _start_command(command, variables)
    except OSError as error:
        print(f"sandbox: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_FOUND if error.errno == errno.ENOENT else _NOT_EXECUTABLE
    group_was_interrupted = False
    while True:
        received = signal.sigwait(_AWAITED)
        if received == FORWARDED_INTERRUPT and not group_was_interrupted:
            _interrupt_foreground()
        if received != signal.SIGCHLD:
            # A terminal interrupts the whole process group. Passing that on would count as a second Ctrl-C.
            group_was_interrupted = received == signal.SIGINT
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == cloud:
                raise _cloud_failure(settings)
            if ended[0] == child:
                print(summarise(settings.own_journal), end="", file=sys.stderr)
                return _exit_status(ended[1])


def _start_cloud(settings: Settings, variables: Mapping[str, str]) -> int:
    reader, writer = os.pipe()
    log = str(settings.folder("logs") / "cloud.log")
    cloud = os.posix_spawn(
        sys.executable,
        [sys.executable, "-P", "-m", CLOUD_MODULE],
        environment.for_cloud(variables),
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, writer, 1),
            (os.POSIX_SPAWN_OPEN, 2, log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
        ],
        setsid=True,  # Out of reach of Ctrl-C: Pulumi needs the cloud while it winds down.
        setsigmask=(),
    )
    os.close(writer)
    if not os.read(reader, 64):
        raise _cloud_failure(settings)
    return cloud


def _start_command(command: Sequence[str], variables: Mapping[str, str]) -> int:
    program = shutil.which(command[0], path=variables["PATH"]) or command[0]
    if os.sep not in program:
        raise FileNotFoundError(errno.ENOENT, "no such program on PATH")
    return os.posix_spawn(program, list(command), variables, setsigmask=(), setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))


def _interrupt_foreground() -> None:
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(ProcessLookupError):
            if process.name != "1" and os.getpgid(int(process.name)) == os.getpgrp():
                os.kill(int(process.name), signal.SIGINT)


def _cloud_failure(settings: Settings) -> SandboxError:
    last_lines = (settings.folder("logs") / "cloud.log").read_text().splitlines()[-20:]
    return SandboxError(
        "\n".join(["The simulated cloud stopped. Please report this, with its last words:", *last_lines])
    )


def _exit_status(wait_status: int) -> int:
    status = os.waitstatus_to_exitcode(wait_status)
    return status if status >= 0 else 128 - status


def main() -> None:
    launcher, errors, settings, *command = sys.argv[1:]
    os.set_inheritable(int(errors), False)
    try:
        sys.exit(run_keeper(int(launcher), Settings.loads(settings), command))
    except SandboxError as error:
        os.write(int(errors), str(error).encode())
        sys.exit(1)


if __name__ == "__main__":
    main()
