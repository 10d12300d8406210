"""Reading an add-on's manifests: objects, YAML text, or files."""

import glob
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator

from firstup.kube import manifest_yaml
from firstup.kube.fields import unknown_fields
from firstup.kube.images import Image
from firstup.kube.objects import CUSTOM_WAVE, WORKLOAD_KINDS, Object, Ref, wave
from firstup.spec import Invalid, nearest
from firstup.spec.concealed import MaybeSecret, revealed, suspected

# Istio's injector puts its own image in, if the text is exactly this.
_PLACEHOLDER_IMAGE = "auto"


def _read_all(given: Any) -> list[Object]:
    objects: dict[Ref, Object] = {}
    for index, source in enumerate(given if isinstance(given, list | tuple) else [given]):
        try:
            for item in _read(source):
                if (ref := Ref.of(item)) in objects:
                    raise ValueError(f"holds {ref.title} a second time. Keep one.")
                # In a custom resource, `image` may be a pattern or a name of its controller's own.
                objects[ref] = item if wave(ref.group, ref.kind) == CUSTOM_WAVE else _with_canonical_images(item)
        except ValueError as error:
            raise Invalid(str(error), index) from None
    if not objects:
        raise Invalid("holds no object. Add one, or remove the add-on.")
    return list(objects.values())


Manifests = Annotated[list[Any], BeforeValidator(_read_all)]


def _read(source: Any) -> Iterator[Object]:
    if isinstance(source, Mapping):
        yield from _objects_in(source)
    elif isinstance(source, str) and "\n" in source:
        yield from _parse(source, "the text")
    elif isinstance(source, str | Path):
        paths = sorted(glob.glob(str(source), recursive=True))  # noqa: PTH207  # Path.glob refuses absolute patterns
        if not paths or not all(Path(path).is_file() for path in paths):
            raise ValueError("is not a file, or a pattern like crds/*.yaml, under the project. URLs are not fetched.")
        for path in paths:
            yield from _parse(Path(path).read_bytes(), path)
    else:
        raise ValueError("must be a plain object, YAML text or a path. Single values in an object may be secret.")


def parse_yaml(text: str | bytes, origin: str) -> list[Any]:
    """The documents that are not empty. Raises `ValueError`."""
    try:
        return [document for document in manifest_yaml.documents(text) if document is not None]
    except yaml.YAMLError as error:
        # PyYAML's own message quotes the line, which may be a Secret's.
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"{origin} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}. Fix it.") from None


def _parse(text: str | bytes, origin: str) -> Iterator[Object]:
    for document in parse_yaml(text, origin):
        yield from _objects_in(suspected(document) if isinstance(text, MaybeSecret) else document)


def _objects_in(document: Any) -> Iterator[Object]:
    fields = document if isinstance(document, Mapping) else {}
    if "items" in fields and str(fields.get("kind")).endswith("List"):
        for item in fields["items"] or []:
            yield from _objects_in(item)
        return
    metadata = fields.get("metadata") if isinstance(fields.get("metadata"), Mapping) else {}
    names = (fields.get("apiVersion"), fields.get("kind"), metadata.get("name"), metadata.get("namespace") or "-")  # type: ignore[union-attr]
    if not all(isinstance(name, str) and name for name in names):
        raise ValueError("holds an object without a plain apiVersion, kind and metadata.name. Add them.")
    # These name the resource, so they stay plain.
    metadata = {**metadata, **{key: str(metadata[key]) for key in ("name", "namespace") if metadata.get(key)}}  # type: ignore[union-attr,index,dict-item]
    item = {**fields, "apiVersion": str(fields["apiVersion"]), "kind": str(fields["kind"]), "metadata": metadata}
    if (item["apiVersion"], item["kind"]) == ("v1", "Secret"):
        _require_text_values(item)
    _require_known_fields(item)
    yield item


def _require_known_fields(item: Object) -> None:
    named = [
        field.path + (f" (did you mean `{meant}`?)" if (meant := nearest(field.name, field.known)) else "")
        for field in unknown_fields(item)
    ]
    if named:
        raise ValueError(f"{Ref.of(item).title} has no field {', nor '.join(named)}. Correct or remove it.")


def _require_text_values(secret: Object) -> None:
    """The API server's refusal would quote the value."""
    for field in ("data", "stringData"):
        values = secret.get(field)
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if isinstance(value, int | float | list | Mapping):
                raise ValueError(f"{field}.{key} of {Ref.of(secret).title} must be text. Put the value in quotes.")


def _with_canonical_images(value: Any, key: str = "") -> Any:
    if isinstance(value, list):
        return [_with_canonical_images(item, key) for item in value]
    if not isinstance(value, Mapping):
        return value
    copy = {name: _with_canonical_images(item, name) for name, item in value.items()}
    image = copy.get("image") if key in ("containers", "initContainers") else None
    if isinstance(image, str) and image != _PLACEHOLDER_IMAGE:
        try:
            canonical = str(Image.parse(image))
        except ValueError as error:
            raise ValueError(f"the image of container {copy.get('name')} {error}") from None
        copy["image"] = MaybeSecret(canonical) if isinstance(image, MaybeSecret) else canonical
    return copy


def workloads_in(objects: list[Object]) -> list[Object]:
    return [item for item in objects if item["kind"] in WORKLOAD_KINDS and item["apiVersion"] == "apps/v1"]


def lasting_jobs_in(objects: list[Object]) -> list[Object]:
    """Those that are still there to be looked at once they have run."""
    jobs = [item for item in objects if (item["apiVersion"], item["kind"]) == ("batch/v1", "Job")]
    return [
        job for job in jobs if isinstance(spec := job.get("spec"), Mapping) and "ttlSecondsAfterFinished" not in spec
    ]


def is_autoscaled(workload: Object, objects: list[Object]) -> bool:
    """Whether a HorizontalPodAutoscaler, or a ScaledObject of KEDA, among `objects` sets its replicas."""
    scalers = revealed([item for item in objects if item["kind"] in ("HorizontalPodAutoscaler", "ScaledObject")])
    ref = Ref.of(workload)
    return any(
        (target.get("kind", "Deployment"), Ref.of(scaler).namespace, target.get("name")) == ref[1:]
        for scaler in scalers
        if isinstance(spec := scaler.get("spec"), Mapping) and isinstance(target := spec.get("scaleTargetRef"), Mapping)
    )


def pod_template(workload: Object) -> Object:
    return (workload.get("spec") or {}).get("template") or {}
