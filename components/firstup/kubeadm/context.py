"""A kubeadm cluster as its add-ons see it. The built-in ones are its managed add-ons."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi

from firstup._pulumi.edges import child_of
from firstup.addons.catalog import Data
from firstup.addons.context import AddonInstall, Installed, WithManagedAddons
from firstup.addons.custody import Custody
from firstup.addons.helm import fingerprint
from firstup.addons.known import cilium
from firstup.kubeadm.bootstrap import Bootstrap


@dataclass(frozen=True, kw_only=True, eq=False)
class KubeadmContext(WithManagedAddons):
    bootstrap: Bootstrap
    control_plane: Sequence[pulumi.Resource]

    def chart_values(self, install: AddonInstall) -> Data:
        if install.addon.name == "aws-load-balancer-controller":
            return {"clusterName": self.name}  # Its chart does not install without one.
        if install.addon.name != "cilium":
            return {}
        # Cilium's own pool of pod addresses is 10.0.0.0/8, where the hosts usually are.
        return {"ipam": {"mode": "kubernetes"}, **cilium.api_values(install.addon, self.identifier)}

    def managed_version(self, install: AddonInstall) -> pulumi.Input[str]:
        image = install.addon.image
        return (image.tag if image else None) or ""

    def install_managed(
        self, install: AddonInstall, custody: Custody, identity: Installed, wait_for: Sequence[pulumi.Resource]
    ) -> Installed:
        # kube-proxy must never be newer than an API server.
        opts = child_of(install.parent, *wait_for, *self.control_plane)
        step = self.bootstrap.addon(
            f"{install.name}-apply", install.addon, opts, once=install.addon.owner == "bootstrap"
        )
        return Installed([step], [fingerprint(install.addon.values())])
