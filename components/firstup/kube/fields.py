"""The fields of built-in kinds, by the Kubernetes client's models. The provider drops any other without a word."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from firstup._support.importing import importing
from firstup.kube.objects import CUSTOM_WAVE, Object, wave

_COLLECTION = re.compile(r"(List\[|Dict\[str, )(.+)\]")


class UnknownField(NamedTuple):
    path: str
    name: str
    known: list[str]


def unknown_fields(item: Object) -> Iterator[UnknownField]:
    """None for a custom resource or a CRD, which reach the API server as written, and are checked there."""
    kind, (group, _, version) = item["kind"], item["apiVersion"].rpartition("/")
    if wave(group, kind) == CUSTOM_WAVE or kind == "CustomResourceDefinition":
        return
    # The client adds the group's first word where two models would have one name.
    short = f"{version.capitalize()}{kind}"
    names = ((group or "core").partition(".")[0].capitalize() + short, short)
    if model := next((name for name in names if "apiVersion" in _field_types(name)), None):
        yield from _unknown_in({**item, "status": None}, model, "")


def _unknown_in(value: Any, type_name: str, path: str) -> Iterator[UnknownField]:
    if collection := _COLLECTION.fullmatch(type_name):
        items = enumerate(value) if isinstance(value, list) else value.items() if isinstance(value, Mapping) else ()
        for step, item in items:
            yield from _unknown_in(item, collection[2], f"{path}[{step}]")
    elif isinstance(value, Mapping) and (types := _field_types(type_name)):
        for name, item in value.items():
            here = f"{path}.{name}".removeprefix(".")
            if name in types:
                yield from _unknown_in(item, types[name], here)
            elif item is not None:
                yield UnknownField(here, str(name), list(types))


@functools.cache
def _field_types(type_name: str) -> dict[str, str]:
    """Empty for what is no model, such as a free-form object or a kind that the client does not know."""
    # On use, since a program without manifests need not wait for it.
    with importing():
        from kubernetes.client import models

        model: Any = getattr(models, type_name, None)
    return {name: model.openapi_types[key] for key, name in getattr(model, "attribute_map", {}).items()}
