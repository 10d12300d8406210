"""Gives each EC2 instance a host."""

import itertools
import threading
from typing import Any

from moto.ec2.models import ec2_backends
from moto.ec2.models.instance_types import INSTANCE_TYPES

from firstup_sandbox.aws import moto_patches
from firstup_sandbox.aws.calls import AwsError, Scope
from firstup_sandbox.core import delays
from firstup_sandbox.core.machine_images import BY_ARCHITECTURE, EARLIER_IMAGE
from firstup_sandbox.core.world import World
from firstup_sandbox.hosts.host import Host
from firstup_sandbox.hosts.network import Network
from firstup_sandbox.install.host_requests import fetch_host_programs
from firstup_sandbox.install.programs import EARLIER_KUBERNETES, prefix_of

_WATCH_SECONDS = 5


class Fleet:
    def __init__(self, world: World) -> None:
        self._world = world
        self.network: Network | None = None
        self._hosts: dict[str, Host] = {}
        self._public = (f"203.0.113.{number}" for number in itertools.cycle(range(1, 255)))
        self._lock = threading.Lock()

    def launch(self, scope: Scope, reply: dict[str, Any]) -> None:
        """Follows RunInstances. An instance with no key pair cannot be entered, and gets no host."""
        backend = ec2_backends[scope.account][scope.region]
        for identifier in _instance_ids(reply):
            instance = backend.get_instance(identifier)
            _refuse_other_architecture(instance)
            for pair in backend.describe_key_pairs([]):
                if pair.key_name == instance.key_name:
                    self._start(instance, pair.public_key)

    def terminate(self, scope: Scope, reply: dict[str, Any]) -> None:
        for identifier in _instance_ids(reply):
            moto_patches.free_private_address(ec2_backends[scope.account][scope.region].get_instance(identifier))
            with self._lock:
                if host := self._hosts.pop(identifier, None):
                    host.stop()
            self._world.journal.record(f"ec2/{identifier}", "terminated")

    def _start(self, instance: Any, key: str) -> None:
        world, subject = self._world, f"ec2/{instance.id}"
        earlier = prefix_of(EARLIER_KUBERNETES) if instance.image_id == EARLIER_IMAGE else None
        if self.network is None or earlier:
            with world.clock.working():
                if problem := fetch_host_programs(world.settings.host_requests, with_earlier=bool(earlier)):
                    instance.terminate()
                    raise AwsError(400, "UnsupportedOperation", problem)
                self.network = self.network or Network(world)
        network, addresses = self.network, [instance.private_ip]
        if instance.public_ip:
            # moto's public addresses are someone's real ones.
            instance.nics[0].public_ip = next(self._public)
            addresses.append(instance.public_ip)
        seconds = world.draw(delays.HOST_BOOT, subject)
        world.journal.record(subject, "running", delay=seconds, address=instance.private_ip)

        def boot() -> None:
            with self._lock:
                if instance.state == "running":
                    self._hosts[instance.id] = host = Host(world, network, instance.id, addresses, key, earlier)
                    world.background(lambda: self._watch(subject, host))

        world.later(seconds, boot)

    def _watch(self, subject: str, host: Host) -> None:
        """Journals what shows on the host's disk."""
        signs = {"booted": "run/booted", "kubeadm-started": "etc/kubernetes/pki/ca.crt"}
        while host.is_running():
            for event in [event for event, path in signs.items() if (host.root / path).exists()]:
                self._world.journal.record(subject, event)
                del signs[event]
            host.wait(0.1 if signs else _WATCH_SECONDS)


def _refuse_other_architecture(instance: Any) -> None:
    runs = INSTANCE_TYPES.get(instance.instance_type, {}).get("ProcessorInfo", {}).get("SupportedArchitectures")
    for architecture, image in BY_ARCHITECTURE.items():
        if runs and image == instance.image_id and architecture not in runs:
            instance.terminate()
            message = (
                f"The architecture '{','.join(runs)}' of the specified instance type does not match "
                f"the architecture '{architecture}' of the specified AMI."
            )
            raise AwsError(400, "InvalidParameterValue", message)


def _instance_ids(reply: dict[str, Any]) -> list[str]:
    items = reply["instancesSet"]["item"]
    return [item["instanceId"] for item in (items if isinstance(items, list) else [items])]
