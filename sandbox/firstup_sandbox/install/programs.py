"""Installs the real programs from conda-forge into the user's cache, once."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from firstup_sandbox.errors import SandboxError

CACHE_VARIABLE = "FIRSTUP_CACHE_DIR"
OWN_ENGINE = (3, 125)
PACKAGES = (
    "awscli 2.*",
    "coredns 1.8.*",
    "etcd 3.4.*",
    "kubernetes-client 1.34.*",
    "kubernetes-helm 4.*",
    "kubernetes-server 1.34.*",
    "pulumi-core {}.{}.*".format(*OWN_ENGINE),
    "pulumi-sdk-python {}.{}.*".format(*OWN_ENGINE),
)
EARLIER_KUBERNETES = ("kubernetes-client ==1.33.4", "kubernetes-server ==1.33.4")
"""For hosts that are to be upgraded."""


def cache_folder() -> Path:
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).resolve()
    return (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "firstup").resolve()


def ensure_programs() -> Path:
    """Install the sandbox's programs unless they are there, and return their prefix. Safe to call concurrently.

    Raises:
        SandboxError: if this is not Linux, the cache cannot be written or conda-forge cannot be reached.
    """
    if sys.platform != "linux":
        raise SandboxError(
            "The sandbox needs Linux namespaces, which this system does not have. "
            "Run it in a Linux virtual machine, such as Lima or WSL 2. The rest of firstup works here."
        )
    return ensure_packages(PACKAGES, "Pulumi, Kubernetes and the AWS CLI")


def prefix_of(packages: tuple[str, ...]) -> Path:
    return cache_folder() / f"programs-{hashlib.sha256(repr(packages).encode()).hexdigest()[:8]}"


def ensure_packages(packages: tuple[str, ...], title: str) -> Path:
    """Like `ensure_programs`, for any conda-forge packages. Each set has a prefix of its own."""
    cache, prefix = cache_folder(), prefix_of(packages)
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                _install(packages, title, prefix, cache / "downloads")
                (prefix / "run").mkdir(exist_ok=True)
                complete.touch()
    except OSError as error:
        raise SandboxError(
            f"Cannot install the sandbox's programs in {cache}: {error.strerror}. "
            f"Set {CACHE_VARIABLE} to a folder that you can write, with 2 GB free."
        ) from error
    return prefix


def _install(packages: tuple[str, ...], title: str, prefix: Path, downloads: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) // 1_000_000
        print(f"sandbox: fetching {len(records)} packages, {megabytes} MB", file=sys.stderr)
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)

    print(f"sandbox: installing {title} from conda-forge in {prefix}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)  # What an interrupted install left.
    try:
        with ThreadPoolExecutor(1) as thread:  # The caller may have an event loop of its own.
            thread.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class.
        raise SandboxError(
            f"Could not install the sandbox's programs from conda-forge: {error}\n"
            "The first run needs the network. Check the connection and the proxy settings, then run again."
        ) from error
    shutil.rmtree(downloads, ignore_errors=True)
