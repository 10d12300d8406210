"""Naming, ordering and reading plain Kubernetes objects."""

from collections.abc import Mapping
from typing import Any, NamedTuple

ADMISSION_API = "/apis/admissionregistration.k8s.io/v1"
WORKLOAD_KINDS = ("Deployment", "DaemonSet", "StatefulSet")
CUSTOM_WAVE = 3
_FOUNDATIONS = ("Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceAccount")
_BUILT_IN_GROUPS = {"", "apps", "autoscaling", "batch", "policy"} | {
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery"),
        *("flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage"),
    )
}
HELM_RELEASE = ("helm.sh", "Release")
"""The group and kind by which a `Ref` names a Helm release."""


Object = Mapping[str, Any]


class Ref(NamedTuple):
    """Which object. Its text form is stored in state."""

    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, item: Object, default_namespace: str = "") -> "Ref":
        metadata = item["metadata"]
        return cls(group_of(item), item["kind"], metadata.get("namespace") or default_namespace, metadata["name"])

    @classmethod
    def parse(cls, text: str) -> "Ref":
        return cls(*text.split("/", 3))

    def __str__(self) -> str:
        return "/".join(self)

    @property
    def title(self) -> str:
        return f"{self.kind} {self.namespace}{'/' if self.namespace else ''}{self.name}"


class Address(NamedTuple):
    """Which object, in which version of its API. Its text form is stored in state."""

    version: str
    ref: Ref

    @classmethod
    def of(cls, item: Object) -> "Address":
        return cls(str(item["apiVersion"]).rpartition("/")[2], Ref.of(item))

    @classmethod
    def parse(cls, text: str) -> "Address":
        version, _, ref = text.partition("/")
        return cls(version, Ref.parse(ref))

    def __str__(self) -> str:
        return f"{self.version}/{self.ref}"

    @property
    def api_version(self) -> str:
        return f"{self.ref.group}/{self.version}".lstrip("/")

    @property
    def token(self) -> str:
        """Its type in Pulumi."""
        return f"kubernetes:{self.ref.group or 'core'}/{self.version}:{self.ref.kind}"


def group_of(item: Object) -> str:
    return str(item["apiVersion"]).rpartition("/")[0]


def wave(group: str, kind: str) -> int:
    """Objects are made in rising waves and removed in falling ones: foundations, the rest, custom resources."""
    if group not in _BUILT_IN_GROUPS:
        return CUSTOM_WAVE
    return 0 if kind == "Namespace" else 1 if kind in _FOUNDATIONS else 2


def with_integers(value: Any) -> Any:
    """Undo the engine's habit of turning every number into a float."""
    if isinstance(value, Mapping):
        return {key: with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def condition(item: Object, kind: str) -> Object:
    """The condition of that type, or an empty mapping."""
    conditions = (item.get("status") or {}).get("conditions") or []
    return next((found for found in conditions if found.get("type") == kind), {})


def is_true(item: Object, kind: str) -> bool:
    return condition(item, kind).get("status") == "True"


def is_leaving(item: Object) -> bool:
    return bool(item["metadata"].get("deletionTimestamp"))


def absence(title: str, item: Object | None) -> str:
    """What is seen of an object that is missing or leaving."""
    return f"{title} {'does not exist' if item is None else 'is being deleted'}"


def unseen_change(title: str) -> str:
    return f"{title} has a change that its controller has not seen yet"
