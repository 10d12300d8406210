"""Questions about a Helm release, answered from the Secrets in which Helm keeps its revisions."""

import base64
import gzip
import json
from collections.abc import Collection
from typing import TYPE_CHECKING

from firstup.kube.objects import Ref

if TYPE_CHECKING:
    from firstup.kube.client import Json, KubeClient


def statuses(client: "KubeClient", release: Ref) -> set[str]:
    """Of all its revisions; none if Helm does not know it."""
    return {revision["metadata"]["labels"]["status"] for revision in _revisions(client, release)}


def was_deployed(seen: Collection[str]) -> bool:
    return "deployed" in seen or "superseded" in seen


def has_values(client: "KubeClient", release: Ref) -> bool:
    revisions = sorted(_revisions(client, release), key=lambda one: int(one["metadata"]["labels"]["version"]))
    packed = [base64.b64decode(base64.b64decode(one["data"]["release"])) for one in revisions[-1:]]
    return any(json.loads(gzip.decompress(one)).get("config") for one in packed)


def _revisions(client: "KubeClient", release: Ref) -> list["Json"]:
    selector = f"owner=helm,name={release.name}"
    return list(client.items(f"/api/v1/namespaces/{release.namespace}/secrets", labelSelector=selector))
