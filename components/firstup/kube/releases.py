"""Questions about a Helm release, answered from the Secrets in which Helm keeps its revisions."""

import base64
import contextlib
import gzip
import json
from collections.abc import Collection
from dataclasses import dataclass

import yaml

from firstup.kube.client import Json, KubeClient
from firstup.kube.objects import Ref


@dataclass(frozen=True, repr=False)
class History:
    """A release's revisions. All but `statuses` describes the newest, whose values may be secret."""

    namespace: str
    statuses: set[str]
    is_deployed: bool
    version: str | None
    description: str | None
    values: Json
    manifest: str

    @property
    def was_deployed(self) -> bool:
        return was_deployed(self.statuses)

    def objects(self) -> list[Ref]:
        return objects_in(self.manifest, self.namespace)


def history(client: KubeClient, release: Ref) -> History:
    revisions = _revisions(client, release)
    newest = _newest(revisions)
    return History(
        release.namespace,
        statuses={revision["metadata"]["labels"]["status"] for revision in revisions},
        is_deployed=newest.get("info", {}).get("status") == "deployed",
        version=newest.get("chart", {}).get("metadata", {}).get("version"),
        description=newest.get("info", {}).get("description"),
        values=newest.get("config") or {},
        manifest=newest.get("manifest", ""),
    )


def statuses(client: KubeClient, release: Ref) -> set[str]:
    """Of all its revisions; none if Helm does not know it."""
    return {revision["metadata"]["labels"]["status"] for revision in _revisions(client, release)}


def was_deployed(seen: Collection[str]) -> bool:
    return "deployed" in seen or "superseded" in seen


def has_values(client: KubeClient, release: Ref) -> bool:
    return bool(_newest(_revisions(client, release)).get("config"))


def deployed_manifest(client: KubeClient, release: Ref) -> str | None:
    """What Helm rendered for the revision that runs, without its hooks."""
    newest = _newest(_revisions(client, release, "status=deployed"))
    return newest.get("manifest", "") if newest else None


def running_hooks(client: KubeClient, release: Ref) -> list[Ref]:
    """Those that an install or an upgrade is waiting for."""
    pending = _newest(_revisions(client, release, "status in (pending-install,pending-upgrade)"))
    running = [hook for hook in pending.get("hooks") or () if (hook.get("last_run") or {}).get("phase") == "Running"]
    with contextlib.suppress(yaml.YAMLError):
        return [ref for hook in running for ref in objects_in(hook["manifest"], release.namespace)]
    return []


def objects_in(manifest: str, namespace: str) -> list[Ref]:
    """Each in its own namespace or the release's, whether or not its kind has one. Raises `yaml.YAMLError`."""
    # This loader leaves every scalar as text, and is quick enough for a chart with megabytes of CRDs.
    documents = [one for one in yaml.load_all(manifest, yaml.CBaseLoader) if isinstance(one, dict)]
    items = [item for one in documents for item in one.get("items") or [one] if isinstance(item, dict)]
    named = [item for item in items if {"apiVersion", "kind"} <= item.keys() and "name" in item.get("metadata", ())]
    # A template's `namespace: null` is text here too.
    refs = [Ref.of(item, namespace) for item in named]
    return [ref._replace(namespace=namespace) if ref.namespace in ("null", "~") else ref for ref in refs]


def _newest(revisions: list[Json]) -> Json:
    if not revisions:
        return {}
    newest = max(revisions, key=lambda one: int(one["metadata"]["labels"]["version"]))
    return dict(json.loads(gzip.decompress(base64.b64decode(base64.b64decode(newest["data"]["release"])))))


def _revisions(client: KubeClient, release: Ref, *terms: str) -> list[Json]:
    selector = ",".join(["owner=helm", f"name={release.name}", *terms])
    return list(client.items(f"/api/v1/namespaces/{release.namespace}/secrets", labelSelector=selector))
