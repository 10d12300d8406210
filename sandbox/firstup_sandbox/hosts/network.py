"""The hosts' link. It and all its addresses exist only in the run's own network namespace."""

import itertools
import subprocess
import threading
from pathlib import Path

from firstup_sandbox.core.world import World
from firstup_sandbox.dns.resolver import start_resolver
from firstup_sandbox.install.host_packages import host_programs

GATEWAY = "198.19.0.1"
"""The hosts' router and their caching resolver, which is not this machine's."""
_BRIDGE = "hosts"


class Network:
    def __init__(self, world: World) -> None:
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._ip(f"link add {_BRIDGE} address 02:00:00:00:00:01 type bridge", f"link set {_BRIDGE} up")
        self._ip(f"address add {GATEWAY}/32 dev {_BRIDGE}")
        Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
        start_resolver(world, GATEWAY)

    def connect_host(self, process: int, addresses: list[str]) -> None:
        card = f"host{next(self._numbers)}"
        self._ip(
            f"link add {card} type veth peer name eth0 netns {process}",
            f"link set {card} master {_BRIDGE} up",
            *(f"route replace {address}/32 dev {_BRIDGE}" for address in addresses),
            f"neighbour flush dev {_BRIDGE}",
        )

    def claim(self, address: str) -> None:
        """Make an address the run's own, so that a service can listen on it."""
        self._ip(f"address replace {address}/32 dev lo")

    def _ip(self, *commands: str) -> None:
        packages = host_programs()
        libraries = ":".join(map(str, packages.glob("lib/*-linux-gnu")))
        with self._lock:
            subprocess.run(
                [packages / "bin/ip", "-batch", "-"],
                input="\n".join(commands) + "\n",
                env={"LD_LIBRARY_PATH": libraries},
                text=True,
                check=True,
            )
