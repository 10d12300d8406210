"""Load balancers: moto keeps them, they take minutes to turn active, and their names come later still."""

import ipaddress
import itertools
import secrets
import threading
from typing import Any

from moto.elbv2.models import elbv2_backends
from werkzeug import Request, Response

from firstup_sandbox.aws.calls import Scope
from firstup_sandbox.aws.emulated import Emulated
from firstup_sandbox.aws.nlb_proxy import Listener
from firstup_sandbox.core import delays
from firstup_sandbox.core.world import World
from firstup_sandbox.core.zones import RecordSet
from firstup_sandbox.dns.changes import propagate

_NEGATIVE_TTL = 60
_FIRST_ADDRESS = ipaddress.ip_address("198.18.0.1")


class LoadBalancers:
    def __init__(self, world: World, emulated: Emulated) -> None:
        self.addresses: dict[str, str] = {}
        """By ARN, the address that a balancer's name leads to. It exists only inside the run, once there are hosts."""
        self._world, self._emulated = world, emulated
        self._hosts: dict[str, str] = {}
        self._listeners: dict[str, Listener] = {}
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def answer(self, scope: Scope, request: Request) -> Response:
        balancers = elbv2_backends[scope.account][scope.region].load_balancers
        with self._lock:
            before = set(balancers)
            response = self._emulated.answer("elasticloadbalancing", scope, request)
            for arn in before - set(balancers):
                self._remove(arn)
            for arn in set(balancers) - before:
                motos_name = balancers[arn].dns_name
                self._provision(scope, balancers[arn])
                response.set_data(response.get_data().replace(motos_name.encode(), self._hosts[arn].encode()))
            self._serve_listeners(elbv2_backends[scope.account][scope.region])
        return response

    def _serve_listeners(self, backend: Any) -> None:
        for balancer in backend.load_balancers.values():
            for arn, listener in balancer.listeners.items():
                forwards = listener.protocol == "TCP" and "TargetGroupArn" in listener.default_actions[0].data
                if forwards and arn not in self._listeners:
                    address = self.addresses[balancer.arn]
                    self._listeners[arn] = Listener(self._world, self._emulated.fleet, backend, listener, address)

    def _provision(self, scope: Scope, balancer: Any) -> None:
        world, arn, subject = self._world, balancer.arn, f"elb/{balancer.name}"
        is_network = "/net/" in arn
        suffix = f"elb.{scope.region}.amazonaws.com" if is_network else f"{scope.region}.elb.amazonaws.com"
        zone = world.names.zone_of(suffix) or world.names.add_zone(suffix, negative_ttl=_NEGATIVE_TTL)
        balancer.dns_name = self._hosts[arn] = host = f"{balancer.name}-{secrets.token_hex(8)}.{suffix}"
        balancer.activate = lambda: None  # moto would do it at the first describe
        self.addresses[arn] = address = str(_FIRST_ADDRESS + next(self._numbers))
        seconds = world.draw(delays.BALANCER_PROVISION, subject)
        world.journal.record(subject, "provisioning", delay=seconds)

        def activate() -> None:
            with self._lock:
                if arn in self._hosts:
                    world.journal.record(subject, "active")
                    balancer.state = "active"
                    record = {(host.lower(), "A"): RecordSet((address,))}
                    propagate(world, zone, record, delays.BALANCER_NAME_AFTER_ACTIVE, subject)

        world.later(seconds, activate)

    def _remove(self, arn: str) -> None:
        self.addresses.pop(arn, None)
        if host := self._hosts.pop(arn, None):
            self._world.names.withdraw(host)
