"""The system resolver of a run: real CoreDNS, which caches misses as any resolver does."""

import contextlib

import dns.exception
import dns.message
import dns.query

from firstup_sandbox.core.world import World
from firstup_sandbox.layout import NAME_SERVER_ADDRESS, RESOLVER_ADDRESS

# The last number of a cache line is the least TTL, which would otherwise outlast the scaled ones.
_COREFILE = f"""\
.:53 {{
    bind ADDRESS
    cache {{
        success 9984 86400 0
        denial 9984 86400 0
    }}
    forward . {NAME_SERVER_ADDRESS} {{
        prefer_udp
        max_fails 0
    }}
}}
"""


def start_resolver(world: World, address: str = RESOLVER_ADDRESS) -> None:
    corefile = world.settings.folder("etc") / f"Corefile-{address}"
    corefile.write_text(_COREFILE.replace("ADDRESS", address))
    log = world.settings.folder("logs") / "coredns.log"
    process = world.start_program("coredns", ["-conf", str(corefile)], log)
    while process.poll() is None:
        with contextlib.suppress(dns.exception.Timeout, ConnectionError):
            dns.query.udp(dns.message.make_query(".", "NS"), address, timeout=0.05)
            return
    raise RuntimeError(f"CoreDNS did not start: {log.read_text()}")
