"""Which of an add-on's objects live in a namespace."""

from collections.abc import Sequence

from firstup.kube.objects import CUSTOM_WAVE, Object, group_of, wave
from firstup.spec.concealed import revealed

_CLUSTER_SCOPED = {
    *("APIService", "CSIDriver", "CustomResourceDefinition", "GatewayClass", "IngressClass", "Namespace", "Node"),
    *("PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass", "VolumeSnapshotClass"),
}


def named_in(objects: Sequence[Object], namespace: str) -> list[Object]:
    """Put objects that name no namespace into `namespace`, unless their kind is likely to live in none.

    The result names the resources, so this guess may never change. `sent_to` makes up for a wrong one.
    """
    crds = [item.get("spec", {}) for item in objects if item["kind"] == "CustomResourceDefinition"]
    cluster_scoped = _CLUSTER_SCOPED | {
        revealed(crd["names"]["kind"]) for crd in crds if revealed(crd.get("scope")) == "Cluster"
    }

    def place(item: Object) -> Object:
        kind = item["kind"]
        lives_in_none = kind in cluster_scoped or kind.startswith(("Cluster", "Mutating", "Validating"))
        return item if lives_in_none else _placed(item, namespace)

    return [place(item) for item in objects]


def sent_to(item: Object, namespace: str) -> Object:
    """A custom resource gets the namespace whatever its kind is called. For one that lives in none, it is ignored."""
    is_custom = wave(group_of(item), item["kind"]) == CUSTOM_WAVE
    return _placed(item, namespace) if is_custom and namespace != "default" else item


def _placed(item: Object, namespace: str) -> Object:
    metadata = item["metadata"]
    return item if metadata.get("namespace") else {**item, "metadata": {**metadata, "namespace": namespace}}
