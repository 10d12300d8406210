"""The labels and taints that a managed node group can start with."""

from collections.abc import Mapping, Sequence
from typing import Any

from firstup.aws import models
from firstup.spec import Invalid, known
from firstup.spec.scheduling import TaintArgs

_RESERVED_BY_EKS = ("kubernetes.io", "k8s.io", "eks.amazonaws.com")
_RESERVED_BY_KUBERNETES = (".kubernetes.io", ".k8s.io")
_OPEN_TO_KUBELETS = (".node.kubernetes.io", ".kubelet.kubernetes.io")
_SET_BY_KUBELETS = {
    "beta.kubernetes.io": ("arch", "os", "instance-type"),
    "failure-domain.beta.kubernetes.io": ("region", "zone"),
    "topology.kubernetes.io": ("region", "zone"),
}


def require_usable_labels(labels: Mapping[str, Any]) -> None:
    for key, value in labels.items():
        prefix, _, name = key.rpartition("/")
        if len(key) > (most := models.longest("eks", "labelKey")) or value == "":
            raise Invalid(f"EKS needs a key of at most {most} characters, and a value.", "labels", key)
        if prefix in _RESERVED_BY_EKS:
            raise Invalid("has a prefix that EKS reserves. Use one of your own.", "labels", key)
        is_open = f".{prefix}".endswith(_OPEN_TO_KUBELETS) or name in _SET_BY_KUBELETS.get(prefix, ())
        if prefix.endswith(_RESERVED_BY_KUBERNETES) and not is_open:
            fix = "Use a prefix of your own, or node.kubernetes.io/."
            raise Invalid(f"has a prefix that Kubernetes reserves, so no kubelet would start. {fix}", "labels", key)


def require_usable_taints(taints: Sequence[TaintArgs]) -> None:
    values: dict[tuple[str, str], str] = {}
    for index, taint in enumerate(taints):
        key, value = known(taint.key), known(taint.value)
        if key and len(key) > (most := models.longest("eks", "taintKey")):
            raise Invalid(f"EKS needs a key of at most {most} characters. Shorten it.", "taints", index, "key")
        # The provider sends an exact repeat only once.
        if key and value is not None and values.setdefault((key, taint.effect), value) != value:
            raise Invalid("has the key and the effect of an earlier taint. Keep one.", "taints", index)
