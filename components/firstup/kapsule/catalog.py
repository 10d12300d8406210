"""What Scaleway runs in every Kapsule cluster."""

from dataclasses import replace

from firstup.addons.catalog import ROLES_ONLY, AddonSupport, CatalogEntry
from firstup.addons.known import CHARTS

_CRITICAL = ({"key": "CriticalAddonsOnly", "operator": "Exists"},)
_CNIS = {
    "cilium": CHARTS["cilium"],
    "calico": CatalogEntry("before-nodes", "cni", ready=({"daemon_set": "calico-node"},)),
}


def addon_support(cni: str = "cilium") -> AddonSupport:
    awaited = {
        cni: _CNIS[cni],
        "kube-proxy": ROLES_ONLY["kube-proxy"],
        "csi": CatalogEntry("before-nodes", ready=({"daemon_set": "csi-node"},)),
        "coredns": replace(ROLES_ONLY["coredns"], tolerations=_CRITICAL),
    }
    # Few things need metrics to start, so it is waited for only if it is listed.
    return AddonSupport(defaults=tuple(awaited), run_by_cloud={**awaited, "metrics-server": CHARTS["metrics-server"]})
