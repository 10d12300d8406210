"""An in-memory copy of the objects that the simulation looks at many times a second."""

import contextlib
import threading
from functools import partial

from firstup_sandbox.core.world import World
from firstup_sandbox.kube.client import KubeClient, KubeError, Object

_RETRY_SECONDS = 0.25
_PATHS = {
    "Node": "/api/v1/nodes",
    "Pod": "/api/v1/pods",
    "Namespace": "/api/v1/namespaces",
    "Deployment": "/apis/apps/v1/deployments",
    "DaemonSet": "/apis/apps/v1/daemonsets",
}


class Mirror:
    def __init__(self, world: World, client: KubeClient, stopped: threading.Event) -> None:
        self._client = client
        self._stopped = stopped
        self._world = world
        self._objects: dict[str, dict[tuple[str, str], Object]] = {}
        for kind, path in _PATHS.items():
            self.follow(kind, path)

    def follow(self, kind: str, path: str) -> None:
        """Mirror one more kind, which the API need not serve yet."""
        if kind not in self._objects:
            self._objects[kind] = {}
            self._world.background(partial(self._follow, kind, path))

    def all(self, kind: str) -> list[Object]:
        return list(self._objects[kind].values())

    def get(self, kind: str, name: str, namespace: str = "") -> Object | None:
        return self._objects[kind].get((namespace, name))

    def _follow(self, kind: str, path: str) -> None:
        while not self._stopped.is_set():
            with contextlib.suppress(KubeError):
                listing = self._client.request("GET", path)
                objects = self._objects[kind] = {_key(item): item for item in listing["items"]}
                for event in self._client.watch(path, listing["metadata"]["resourceVersion"]):
                    if event["type"] == "ERROR":
                        break
                    if event["type"] == "DELETED":
                        objects.pop(_key(event["object"]), None)
                    else:
                        objects[_key(event["object"])] = event["object"]
            self._stopped.wait(_RETRY_SECONDS)


def _key(item: Object) -> tuple[str, str]:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]
