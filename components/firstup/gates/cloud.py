"""What shared gates ask of the cloud that a cluster or a zone is in."""

from collections.abc import Mapping
from typing import Any

from firstup._support.clouds import CLOUD_PARTS, cloud_part
from firstup._support.status import Ready, Status
from firstup.gates.base import GateRun
from firstup.gates.loop import Poll
from firstup.kube.login import Login


class Cloud:
    """Each default is the answer of a cloud that has nothing to say on the matter."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings

    def login(self) -> Login | None:
        """The way to the Kubernetes API, where that is not a kubeconfig."""
        return None

    def is_gone(self) -> bool:
        """True only if the cloud says so of this very cluster."""
        return False

    def load_balancers_gone(self) -> Poll:
        """Waits for those that the cluster's controllers made."""
        return lambda: Ready("nothing to wait for")

    def dns_zone_status(self) -> Status:
        """Whether the zone's changes are out, for when its name servers cannot be asked."""
        return Ready("nothing to wait for")

    def release_addon(self, name: str) -> Poll:
        """Stops managing an add-on, and leaves its pods."""
        return lambda: Ready("nothing to release")

    def addon_has_values(self, name: str) -> bool:
        return False

    def live_values(self, guard: GateRun) -> dict[str, Any]:
        """What it shows of a guard's keys."""
        return {}


def cloud_named(key: str, settings: Mapping[str, Any]) -> Cloud:
    kind: type[Cloud] = cloud_part(key)
    return kind(settings)


def clouds_in(access: Mapping[str, Any]) -> list[Cloud]:
    return [cloud_named(key, access[key]) for key in CLOUD_PARTS if key in access]
