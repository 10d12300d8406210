"""The traffic of a network load balancer: a TCP proxy with health checks, which fails open and cannot hairpin."""

import contextlib
import http.client
import itertools
import socket
import ssl
import threading
import time
from dataclasses import dataclass
from typing import Any

from moto.elbv2.models import FakeHealthStatus

from firstup_sandbox.aws.fleet import Fleet
from firstup_sandbox.core.world import World

_MIN_SECONDS_BETWEEN_CHECKS = 0.5
_CHECK_SECONDS = 10
_BUFFER = 65536


@dataclass
class _Target:
    address: str
    port: int
    state: str = "initial"


class Listener:
    """Serves one of moto's listeners for as long as it exists."""

    def __init__(self, world: World, fleet: Fleet, backend: Any, listener: Any, address: str) -> None:
        self._world, self._fleet, self._backend, self._listener = world, fleet, backend, listener
        self._balancer = backend.load_balancers[listener.load_balancer_arn]
        self._subject = f"elb/{self._balancer.name}"
        self._group = backend.target_groups[listener.default_actions[0].data["TargetGroupArn"]]
        self._targets: dict[str, _Target] = {}
        self._turns = itertools.count()
        self._motos_health, self._group.health_for = self._group.health_for, self._health_for
        world.background(lambda: self._follow(address))

    @property
    def _exists(self) -> bool:
        return self._balancer.arn in self._backend.load_balancers and self._listener.arn in self._balancer.listeners

    def _health_for(self, target: dict[str, Any], ec2: Any) -> FakeHealthStatus:
        health: FakeHealthStatus = self._motos_health(target, ec2)
        if health.status == "healthy":
            health.status = known.state if (known := self._targets.get(target["Id"])) else "initial"
        return health

    def _follow(self, address: str) -> None:
        server = None
        while self._exists:
            if server is None and self._fleet.network and self._balancer.state == "active":
                self._fleet.network.claim(address)
                server = socket.create_server((address, int(self._listener.port)), reuse_port=True)
                threading.Thread(target=self._accept, args=[server], daemon=True).start()
            if server:
                self._follow_targets()
            time.sleep(0.1)
        self._targets.clear()
        if server:
            server.shutdown(socket.SHUT_RDWR)

    def _follow_targets(self) -> None:
        registered = dict(self._group.targets)
        for name in self._targets.keys() - registered.keys():
            del self._targets[name]
        for name in registered.keys() - self._targets.keys():
            instance = self._backend.ec2_backend.get_instance_by_id(name)
            self._targets[name] = target = _Target(
                instance.private_ip if instance else name, int(registered[name]["Port"])
            )
            threading.Thread(target=self._check, args=[name, target], daemon=True).start()

    def _check(self, name: str, target: _Target) -> None:
        group, last, streak = self._group, None, 0
        while self._targets.get(name) is target:
            passed = _passes(target, group.health_check_protocol, group.health_check_path or "/")
            streak, last = streak + 1 if passed == last else 1, passed
            state = "healthy" if passed else "unhealthy"
            needed = group.healthy_threshold_count if passed else group.unhealthy_threshold_count
            if streak >= int(needed) and state != target.state:
                self._world.journal.record(f"{self._subject}/{name}", state)
                target.state = state
            interval = int(group.health_check_interval_seconds) / self._world.clock.speed
            time.sleep(max(interval, _MIN_SECONDS_BETWEEN_CHECKS))

    def _accept(self, server: socket.socket) -> None:
        with server, contextlib.suppress(OSError):
            while True:
                client, (source, _) = server.accept()
                threading.Thread(target=self._forward, args=[client, source], daemon=True).start()

    def _forward(self, client: socket.socket, source: str) -> None:
        everyone = list(self._targets.values())
        candidates = [target for target in everyone if target.state == "healthy"] or everyone
        with client, contextlib.suppress(OSError):
            if not candidates:
                return
            target = candidates[next(self._turns) % len(candidates)]
            default = str(self._group.target_type == "instance").lower()
            if target.address == source and self._group.attributes.get("preserve_client_ip.enabled", default) == "true":
                reason = "a target was sent to itself with its own address as the source, and gets no answer"
                self._world.journal.record(self._subject, "dropped", hazard="hairpin-dropped", reason=reason)
                while client.recv(_BUFFER):
                    pass
                return
            with socket.create_connection((target.address, target.port), _CHECK_SECONDS) as upstream:
                upstream.settimeout(None)
                back = threading.Thread(target=_pump, args=[upstream, client], daemon=True)
                back.start()
                _pump(client, upstream)
                back.join()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(_BUFFER):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _passes(target: _Target, protocol: str, path: str) -> bool:
    connection = http.client.HTTPConnection(target.address, target.port, timeout=_CHECK_SECONDS)
    if protocol == "HTTPS":
        # As on AWS, whose health checks take any certificate.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(target.address, target.port, timeout=_CHECK_SECONDS, context=context)
    try:
        with contextlib.closing(connection):
            connection.connect()
            if protocol == "TCP":
                return True
            connection.request("GET", path)
            return 200 <= connection.getresponse().status < 400
    except (OSError, http.client.HTTPException):
        return False
