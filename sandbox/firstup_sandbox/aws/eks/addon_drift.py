"""While EKS manages an add-on, it undoes anyone else's change to the image."""

from collections.abc import Iterator
from functools import partial

from firstup_sandbox.aws.eks import addon_catalog
from firstup_sandbox.aws.eks.model import Addon, Cluster
from firstup_sandbox.core import delays
from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.kubelets import Action


class AddonDrift:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._noticed_at: dict[str, float] = {}

    def reconcile(self) -> Iterator[Action]:
        world, mirror = self._cluster.world, self._cluster.kubelets.mirror
        earlier, self._noticed_at = self._noticed_at, {}
        for addon in list(self._cluster.addons.values()):
            for manifest in addon.manifests if addon.status in ("ACTIVE", "DEGRADED") else ():
                name = manifest["metadata"]["name"]
                live = mirror.get(manifest["kind"], name, manifest["metadata"]["namespace"])
                if live is None or _images(manifest) <= _images(live):
                    continue
                due = earlier.get(name) or world.clock.now() + world.draw(delays.ADDON_RECONCILE, addon.subject)
                if world.clock.now() < due:
                    self._noticed_at[name] = due
                else:
                    yield partial(self._revert, addon, manifest)

    def _revert(self, addon: Addon, manifest: Object) -> None:
        self._cluster.control_plane.admin.apply(manifest, addon_catalog.FIELD_MANAGER, force=True)
        reason = f"someone changed the image of {manifest['metadata']['name']}, and EKS put its own back"
        self._cluster.world.journal.record(addon.subject, "reverted", hazard="addon-reverted", reason=reason)


def _images(workload: Object) -> set[str]:
    return {container["image"] for container in workload["spec"]["template"]["spec"]["containers"]}
