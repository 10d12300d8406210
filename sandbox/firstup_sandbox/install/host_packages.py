"""Unpacks the programs of a host from the machine's apt sources into the user's cache, once. Installs nothing."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from firstup_sandbox.errors import SandboxError
from firstup_sandbox.install.programs import cache_folder

PACKAGES = (
    *("busybox-static", "containerd", "containernetworking-plugins", "iproute2"),
    *("nftables", "openssh-client", "openssh-server", "runc", "sudo"),
)
_USERS_NEEDED = 65536


def why_no_hosts() -> str | None:
    """Why this machine cannot run hosts, if it cannot."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return "hosts in the sandbox need root on Linux, since sshd and containers switch between users"
    if sum(int(line.split()[2]) for line in Path("/proc/self/uid_map").read_text().splitlines()) < _USERS_NEEDED:
        return "hosts in the sandbox need real root, and this user namespace has too few users"
    if not (shutil.which("apt-get") and Path("/lib").is_symlink()):
        return "hosts in the sandbox need Debian 12, Ubuntu 22.04 or later, whose packages they run"
    return None


def host_programs(packages: Sequence[str] = PACKAGES) -> Path:
    """What a host's /usr has beyond this machine's."""
    return cache_folder() / f"hosts-{hashlib.sha256(repr(tuple(packages)).encode()).hexdigest()[:8]}"


def ensure_host_programs(packages: Sequence[str] = PACKAGES) -> Path:
    """Fetch the hosts' programs unless they are there. Safe to call concurrently.

    Raises:
        SandboxError: if this machine cannot run hosts, or the packages cannot be had.
    """
    if reason := why_no_hosts():
        raise SandboxError(f"Cannot start a host: {reason}.")
    target = host_programs(packages)
    target.parent.mkdir(parents=True, exist_ok=True)
    with (target.parent / "hosts.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            print(f"sandbox: unpacking {', '.join(packages)} from apt in {target}", file=sys.stderr)
            scratch = target.with_suffix(".partial")
            shutil.rmtree(scratch, ignore_errors=True)
            _unpack(_download(packages, scratch), scratch / "tree").rename(target)
            shutil.rmtree(scratch)
    return target


def _download(packages: Sequence[str], scratch: Path) -> list[Path]:
    """With package lists of its own, so that the machine's stay as they are."""
    for name in ("lists", "archives"):
        (scratch / name / "partial").mkdir(parents=True)
    options = {
        "Dir::State::lists": scratch / "lists",
        "Dir::Cache": scratch,
        "Dir::Cache::archives": scratch / "archives",
        "APT::Sandbox::User": "root",
        "Debug::NoLocking": "true",
    }
    apt = ["apt-get", "--quiet", "--yes", *(f"--option={key}={value}" for key, value in options.items())]
    _run(*apt, "update")
    _run(*apt, "install", "--download-only", "--reinstall", "--no-install-recommends", *packages)
    return sorted((scratch / "archives").glob("*.deb"))


def _unpack(archives: list[Path], tree: Path) -> Path:
    (tree / "usr").mkdir(parents=True)
    for archive in archives:
        _run("dpkg", "--extract", str(archive), str(tree))
    for name in ("bin", "sbin", "lib"):
        if (tree / name).is_dir():
            shutil.copytree(tree / name, tree / "usr" / name, symlinks=True, dirs_exist_ok=True)
    return tree / "usr"


def _run(*command: str) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SandboxError(
            f"Could not fetch the programs of the sandbox's hosts: {done.stderr.strip()[-600:]}\n"
            "The first run needs the network. Check the connection and apt's sources, then run again."
        )
