"""The objects and gates that a well-known add-on brings once it is ready, each after the one before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pulumi

from firstup._pulumi.edges import Resources
from firstup.addons.args import AddonArgs
from firstup.addons.catalog import Data
from firstup.addons.context import AddonInstall, ClusterContext
from firstup.addons.resolved import ResolvedAddon
from firstup.gates.base import GateKind
from firstup.gates.resource import Gate
from firstup.spec import parse


@dataclass
class FollowUp:
    install: AddonInstall
    context: ClusterContext
    made: Data
    """What firstup knows of the cloud, and has made there for this add-on."""
    wait_for: Resources
    add_addon: Callable[[str, AddonArgs, Resources], Resources]
    resources: list[pulumi.Resource] = field(default_factory=list)

    @property
    def addon(self) -> ResolvedAddon:
        return self.install.addon

    def apply(self, part: str, objects: Sequence[Data], *, ready: Sequence[Data]) -> None:
        """As an add-on of their own with the same owner, so that they are handed over with this one."""
        if not (objects and self.context.is_reachable):
            return
        name, addon = f"{self.install.name}-{part}", self.addon
        given = {"manifests": list(objects), "ready": list(ready), "wait": bool(ready) and addon.is_awaited}
        args = parse(AddonArgs, {**given, "owner": addon.owner, "timeout": self.install.timeout}, where=name)
        self._add(self.add_addon(name, args, self.wait_for))

    def gate(
        self, part: str, kind: type[GateKind], condition: Data | None = None, *, if_cluster_stays: bool = False
    ) -> None:
        """With `if_cluster_stays`, the engine skips its delete when the control plane goes in the same run."""
        if not self.context.is_reachable:
            return
        opts = pulumi.ResourceOptions(
            parent=self.install.parent,
            depends_on=list(self.wait_for),
            deleted_with=self.context.cloud_resource if if_cluster_stays else None,
        )
        gate = Gate(
            f"{self.install.name}-{part}",
            kind=kind,
            condition={"cluster": self.context.identifier, **(condition or {})},
            access=self.context.access.data,
            timeout=self.install.timeout,
            opts=opts,
        )
        self._add([gate])

    def _add(self, made: Resources) -> None:
        self.resources += made
        self.wait_for = made
