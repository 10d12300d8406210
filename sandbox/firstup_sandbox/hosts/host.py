"""One running host."""

import contextlib
import subprocess
from pathlib import Path

from firstup_sandbox.core.world import World
from firstup_sandbox.hosts import disk
from firstup_sandbox.hosts.network import GATEWAY, Network
from firstup_sandbox.install.host_packages import host_programs

_NAMESPACES = ("--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child")


class Host:
    def __init__(
        self, world: World, network: Network, identifier: str, addresses: list[str], key: str, earlier: Path | None
    ) -> None:
        """The first address is the private one. `key` may sign in. `earlier` has another Kubernetes to start with."""
        address = addresses[0]
        folder, name = world.settings.folder("hosts", identifier), f"ip-{address.replace('.', '-')}"
        programs, packages = Path(world.settings.prefix), host_programs()
        disk.populate(
            folder,
            name=name,
            resolver=GATEWAY,
            authorized_key=key,
            programs=programs,
            packages=packages,
            earlier=earlier,
        )
        self.root = folder / "root"
        self._log = folder / "console.log"
        arguments = [folder, name, GATEWAY, programs, earlier or programs, packages, *addresses]
        with self._log.open("ab") as console:
            self._process = subprocess.Popen(
                ["unshare", *_NAMESPACES, "sh", disk.FILES / "boot.sh", *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=console,
                env={"PATH": "/usr/sbin:/usr/bin"},
            )
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdout.readline()
        network.connect_host(self._process.pid, addresses)
        self._process.stdin.write(b"\n")
        self._process.stdin.close()
        self._is_stopped = False

    def is_running(self) -> bool:
        """Raises if the host has ended by itself, which is the sandbox's fault."""
        if self._process.poll() is not None and not self._is_stopped:
            raise RuntimeError(f"A host did not boot:\n{self._log.read_text()}")
        return not self._is_stopped

    def wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def stop(self) -> None:
        """Pull the plug."""
        self._is_stopped = True
        self._process.kill()
        self._process.wait()
