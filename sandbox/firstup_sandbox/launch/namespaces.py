"""The Linux system calls that make a run private."""

import ctypes
import fcntl
import os
import signal
import socket
import struct
from pathlib import Path

_NEW_MOUNTS, _NEW_USERS, _NEW_PIDS, _NEW_NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
_BIND, _RECURSIVE, _PRIVATE, _NO_SUID_DEV_EXEC = 0x1000, 0x4000, 0x40000, 0xE
_SET_PARENT_DEATH_SIGNAL = 1
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 0x1

HOW_TO_ENABLE = """\
The sandbox needs unprivileged user namespaces. To allow them:
  Ubuntu 23.10 and later:  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  Debian 10 and older:     sudo sysctl kernel.unprivileged_userns_clone=1
  Other distributions:     sudo sysctl user.max_user_namespaces=15000
  Docker:                  --security-opt seccomp=unconfined --security-opt apparmor=unconfined \
--security-opt systempaths=unconfined"""

_libc = ctypes.CDLL(None, use_errno=True)


def enter() -> None:
    """Become root of new user, mount and network namespaces. The next child is PID 1 of a new PID namespace."""
    reader, writer = os.pipe()
    # Only a process that stays outside may map more than one id, which root needs to read other users' files.
    if (mapper := os.fork()) == 0:
        status = 1
        try:
            os.close(writer)
            if os.read(reader, 1):
                _map_ids(Path(f"/proc/{os.getppid()}"))
            status = 0
        finally:
            os._exit(status)
    try:
        _check("unshare", _libc.unshare(_NEW_USERS | _NEW_MOUNTS | _NEW_NETWORK | _NEW_PIDS))
        os.write(writer, b".")
    finally:
        os.close(reader)
        os.close(writer)
        _, status = os.waitpid(mapper, 0)
    if status:
        raise PermissionError("mapping user ids was refused")
    _mount("none", "/", None, _RECURSIVE | _PRIVATE)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))


def fork_mounts() -> None:
    """Keep this process's later mounts from all but its own children."""
    _check("unshare", _libc.unshare(_NEW_MOUNTS))


def bind(source: Path, target: Path) -> None:
    _mount(str(source), str(target), None, _BIND)


def mount_tmpfs(target: Path) -> None:
    _mount("tmpfs", str(target), "tmpfs", 0)


def mount_proc() -> None:
    _mount("proc", "/proc", "proc", _NO_SUID_DEV_EXEC)


def die_with_parent() -> None:
    _check("prctl", _libc.prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL), 0, 0, 0))


def _map_ids(process: Path) -> None:
    if os.geteuid() != 0:
        (process / "setgroups").write_text("deny")
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        ranges = [line.split() for line in Path("/proc/self", name).read_text().splitlines()]
        # Root on a line of its own: runc and the kubelet take one full line to mean that they own the machine.
        spans = [(0, 1), *((max(int(first), 1), int(count) - (first == "0")) for first, _, count in ranges)]
        everyone = "".join(f"{first} {first} {count}\n" for first, count in spans if count)
        (process / name).write_text(everyone if os.geteuid() == 0 else f"0 {own} 1\n")


def _mount(source: str, target: str, kind: str | None, flags: int) -> None:
    result = _libc.mount(os.fsencode(source), os.fsencode(target), kind and kind.encode(), ctypes.c_ulong(flags), None)
    _check(f"mount on {target}", result)


def _check(call: str, result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), f"{call}: {os.strerror(ctypes.get_errno())}")
