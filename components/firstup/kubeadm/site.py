"""A kubeadm cluster as its add-ons see it. The built-in ones are its managed add-ons."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi

from firstup.addons import cilium
from firstup.addons.catalog import Data
from firstup.addons.custody import Custody
from firstup.addons.install import fingerprint
from firstup.addons.site import Job, Made, Site
from firstup.edges import child_of
from firstup.kubeadm.bootstrap import Bootstrap


@dataclass(kw_only=True, eq=False)
class KubeadmSite(Site):
    bootstrap: Bootstrap
    control_plane: Sequence[pulumi.Resource]

    def chart_values(self, job: Job) -> Data:
        if job.recipe.name != "cilium":
            return {}
        # Cilium's own pool of pod addresses is 10.0.0.0/8, where the hosts usually are.
        return {"ipam": {"mode": "kubernetes"}, **cilium.api_values(job.recipe, self.identifier)}

    def managed_version(self, job: Job) -> pulumi.Input[str]:
        image = job.recipe.image
        return (image.tag if image else None) or ""

    def install_managed(self, job: Job, custody: Custody, identity: Made, wait_for: Sequence[pulumi.Resource]) -> Made:
        # kube-proxy must never be newer than an API server.
        opts = child_of(job.parent, *wait_for, *self.control_plane)
        step = self.bootstrap.addon(f"{job.name}-apply", job.recipe, opts, once=job.recipe.owner == "bootstrap")
        return Made([step], [fingerprint(job.recipe.values())])
