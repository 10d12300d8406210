"""Which custom resources in an add-on's manifests wait for its pods, and which ones its pods wait for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from firstup.addons.manifests import pod_template, workloads_in
from firstup.kube.objects import CUSTOM_WAVE, Object, group_of, wave
from firstup.spec.concealed import revealed

# The keys under which a pod names a Secret or a ConfigMap.
_REFERENCES = ("secret", "secretRef", "secretKeyRef", "configMap", "configMapRef", "configMapKeyRef")
_SERVING_KINDS = ("CustomResourceDefinition", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


def split(objects: Sequence[Object]) -> tuple[list[Object], list[Object]]:
    """What goes in before the pods are ready, and the custom resources that may need those pods' webhook."""
    plain = revealed(list(objects))
    custom = {at: item for at, item in enumerate(plain) if wave(group_of(item), item["kind"]) == CUSTOM_WAVE}
    late = custom.keys() - _needed_by_pods(plain, custom)
    return [item for at, item in enumerate(objects) if at not in late], [objects[at] for at in sorted(late)]


def _needed_by_pods(objects: list[Object], custom: Mapping[int, Object]) -> set[int]:
    """Those that name a Secret which the pods lack, as a Certificate does, and those that they name, like an Issuer."""
    own_groups = _texts([item for item in objects if item["kind"] in _SERVING_KINDS], under=("group", "apiGroups"))
    foreign = {at: item for at, item in custom.items() if group_of(item) not in own_groups}
    declared = {item["metadata"]["name"] for item in objects if item["kind"] in ("Secret", "ConfigMap")}
    references = list(
        _under([pod_template(item) for item in workloads_in(objects)], (*_REFERENCES, "imagePullSecrets"))
    )
    lacking = _texts(references, under=("name", "secretName")) - declared

    needed: set[int] = set()
    found = {at for at, item in foreign.items() if lacking & {item["metadata"]["name"], *_leaves(item.get("spec"))}}
    while found:
        needed |= found
        named = _texts([foreign[at].get("spec") for at in found], under=("name",))
        found = {at for at, item in foreign.items() if item["metadata"]["name"] in named} - needed
    return needed


def _texts(value: Any, *, under: Sequence[str]) -> set[str]:
    return set(_leaves(list(_under(value, under))))


def _under(value: Any, keys: Sequence[str]) -> Iterator[Any]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from [item] if key in keys else _under(item, keys)
    elif isinstance(value, list):
        for item in value:
            yield from _under(item, keys)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    elif isinstance(value, str):
        yield value
