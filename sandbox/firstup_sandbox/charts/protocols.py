"""Answers as a Helm repository and as an OCI registry do, under any host and path."""

import hashlib
import json
import re
from collections.abc import Sequence

from werkzeug import Response

from firstup_sandbox.charts.archives import Archive
from firstup_sandbox.core.web import json_response

_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_CONFIG = "application/vnd.cncf.helm.config.v1+json"
_CONTENT = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
_IN_REGISTRY = re.compile(r"/v2/(?:.*/)?([^/]+)/(tags|manifests|blobs)/([^/]+)")


def answer(archives: Sequence[Archive], path: str) -> Response:
    file_name = path.rpartition("/")[2]
    if file_name == "index.yaml":
        return _index(archives)
    if match := _IN_REGISTRY.fullmatch(path):
        name, kind, reference = match.groups()
        return _registry([each for each in archives if each.name == name], kind, reference)
    found = next((each for each in archives if each.file_name == file_name), None)
    return Response(found.content, mimetype="application/gzip") if found else Response(status=404)


def _index(archives: Sequence[Archive]) -> Response:
    entries: dict[str, list[object]] = {}
    for archive in archives:
        entries.setdefault(archive.name, []).append({**archive.description, "urls": [archive.file_name]})
    return json_response({"apiVersion": "v1", "entries": entries})


def _registry(versions: Sequence[Archive], kind: str, reference: str) -> Response:
    by_tag = {archive.version.replace("+", "_"): archive for archive in versions}
    if kind == "tags":
        return json_response({"tags": list(by_tag)})
    for tag, archive in by_tag.items():
        config = json.dumps(archive.description).encode()
        described = {"config": _descriptor(_CONFIG, config), "layers": [_descriptor(_CONTENT, archive.content)]}
        manifest = json.dumps({"schemaVersion": 2, "mediaType": _MANIFEST, **described}).encode()
        for media_type, blob in ((_MANIFEST, manifest), (_CONFIG, config), (_CONTENT, archive.content)):
            if reference in (tag, _digest(blob)):
                return Response(blob, headers={"Docker-Content-Digest": _digest(blob)}, content_type=media_type)
    return Response(status=404)


def _descriptor(media_type: str, blob: bytes) -> dict[str, object]:
    return {"mediaType": media_type, "digest": _digest(blob), "size": len(blob)}


def _digest(blob: bytes) -> str:
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"
