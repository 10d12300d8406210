"""What kubeadm reads only when it makes a cluster or first sees a node."""

from collections.abc import Mapping
from typing import Any

import pulumi

from firstup._support.merge import dig
from firstup.gates.edits import REPLACES_CLUSTER, Edit, edits
from firstup.gates.guard import ANY, DataLossGuard, Fixed
from firstup.kubeadm.args import KubeadmClusterArgs
from firstup.kubeadm.config import Data
from firstup.kubeadm.settings import settings_of

_AT_CREATION = "kubeadm reads it only when it makes the cluster. Undo the edit, or make a new cluster."
_AT_JOIN = "kubeadm reads it only when a node joins. Undo the edit; a pool's `taints` reach running nodes."
_SETTINGS = {"endpoint.name": "host", "endpoint.port": "port", "pod_cidr": "podCidr", "service_cidr": "serviceCidr"}
_OF_CLUSTER = (
    *("clusterName", "networking.dnsDomain", "certificatesDir", "encryptionAlgorithm"),
    *("certificateValidityPeriod", "caCertificateValidityPeriod"),
    *("etcd.local.dataDir", "etcd.local.serverCertSANs", "etcd.local.peerCertSANs"),
)
_EXTERNAL_ETCD = "patches.cluster.etcd.external"
_WHY = {
    **dict.fromkeys([*_SETTINGS, *(f"patches.cluster.{path}" for path in _OF_CLUSTER), _EXTERNAL_ETCD], _AT_CREATION),
    **dict.fromkeys(["patches.init.localAPIEndpoint", "patches.join.controlPlane"], _AT_CREATION),
    **dict.fromkeys(["patches.init.nodeRegistration.taints", "patches.join.nodeRegistration.taints"], _AT_JOIN),
}


def guard_of(
    name: str,
    args: KubeadmClusterArgs,
    parent: pulumi.Resource,
    more: Mapping[str, Fixed],
    loss: str = REPLACES_CLUSTER,
) -> DataLossGuard:
    """`more` are the keys that the source of hosts adds."""
    settings = settings_of(name, args, args.endpoint.name)

    def value(path: str) -> Any:
        if path in _SETTINGS:
            return settings.get(_SETTINGS[path])
        patch = settings["patches"].get(name := path.split(".")[1])
        return pulumi.Output.from_input(patch).apply(lambda known: _value({"patches": {name: known}}, path))

    keys = {path: Fixed(value(path), ignores=dict.fromkeys(ANY, why)) for path, why in _WHY.items()}
    return DataLossGuard(name, parent, {**keys, **more}, loss=loss)


def refusal(old: Data, new: Data) -> str | None:
    """For a node's gate that release 0.1.0 stored. It is that stack's only record of these keys."""
    made: list[Edit] = [] if "id" in old else edits(_recorded(old["settings"]), _recorded(new["settings"]))
    return "\n".join(map(str, made)) or None


def _recorded(settings: Data) -> dict[str, Any]:
    # The gates' process is never told which values are secret.
    return {
        path: {"value": _value(settings, path), "secret": path not in _SETTINGS, "ignores": dict.fromkeys(ANY, why)}
        for path, why in _WHY.items()
    }


def _value(settings: Data, path: str) -> Any:
    found = dig(settings, _SETTINGS.get(path, path))
    # An external etcd's addresses may change.
    return (found is not None or None) if path == _EXTERNAL_ETCD else found
