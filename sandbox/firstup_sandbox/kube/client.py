"""Plain JSON over verified TLS. The official client is typed per kind, and takes a second to import."""

import json
import ssl
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import urllib3

from firstup_sandbox.kube import restarts

Object = dict[str, Any]
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
UNREACHABLE, UNKNOWN_KIND = 0, -1


class KubeError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class KubeClient:
    def __init__(
        self,
        server: str,
        tls: ssl.SSLContext,
        token: Callable[[], str | None],
        guard: Callable[[], AbstractContextManager[None]] = restarts.no_restart,
    ) -> None:
        self._guard = guard
        self._server = server.rstrip("/")
        self._token = token
        self._http = urllib3.PoolManager(ssl_context=tls, maxsize=32, retries=False)
        self._kinds: dict[tuple[str, str], Object] = {}

    def request(
        self, method: str, path: str, body: Object | None = None, content_type: str = "application/json"
    ) -> Object:
        return dict(self._send(method, path, body, content_type).json())

    def get(self, path: str) -> Object | None:
        try:
            return self.request("GET", path)
        except KubeError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def patch(self, path: str, changes: Object) -> Object:
        return self.request("PATCH", path, changes, "application/merge-patch+json")

    def is_ready(self) -> bool:
        return self._send("GET", "/readyz").data == b"ok"

    def find(self, reference: Object) -> Object | None:
        """The live object, unless it or its kind does not exist."""
        try:
            return self.get(self.path_of(reference))
        except KubeError as error:
            if error.status == UNKNOWN_KIND:
                return None
            raise

    def delete(self, path: str, **options: object) -> None:
        try:
            self.request("DELETE", path, options)
        except KubeError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise

    def apply(self, manifest: Object, manager: str, *, force: bool = False, dry_run: bool = False) -> Object:
        query = {"fieldManager": manager, "force": str(force).lower(), **({"dryRun": "All"} if dry_run else {})}
        path = f"{self.path_of(manifest)}?{urlencode(query)}"
        return self.request("PATCH", path, manifest, "application/apply-patch+yaml")

    def watch(self, path: str, resource_version: str) -> Iterator[Object]:
        response = self._send("GET", f"{path}?watch=1&resourceVersion={resource_version}", stream=True)
        pending = b""
        try:
            for chunk in response.stream():
                *lines, pending = (pending + chunk).split(b"\n")
                yield from map(json.loads, lines)
        except urllib3.exceptions.HTTPError as error:
            raise KubeError(UNREACHABLE, str(error)) from error

    def path_of(self, manifest: Object) -> str:
        version, kind, metadata = manifest["apiVersion"], manifest["kind"], manifest["metadata"]
        base = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if (version, kind) not in self._kinds:
            served = (self.get(base) or {}).get("resources", [])
            self._kinds |= {(version, each["kind"]): each for each in served if "/" not in each["name"]}
        if (resource := self._kinds.get((version, kind))) is None:
            raise KubeError(UNKNOWN_KIND, f'no matches for kind "{kind}" in version "{version}"')
        scope = f"/namespaces/{metadata.get('namespace') or 'default'}" if resource["namespaced"] else ""
        return f"{base}{scope}/{resource['name']}/{metadata['name']}"

    def _send(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        content_type: str = "application/json",
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        headers = {"Content-Type": content_type, "Accept": "application/json"}
        if token := self._token():
            headers["Authorization"] = f"Bearer {token}"
        try:
            with self._guard():
                response = self._http.request(
                    method,
                    self._server + path,
                    body=None if body is None else json.dumps(body),
                    headers=headers,
                    preload_content=not stream,
                    timeout=None if stream else 120,
                )
        except urllib3.exceptions.NameResolutionError as error:
            raise KubeError(UNREACHABLE, f"lookup {urllib3.util.parse_url(self._server).host}: no such host") from error
        except urllib3.exceptions.HTTPError as error:
            raise KubeError(UNREACHABLE, str(error)) from error
        if response.status >= HTTPStatus.BAD_REQUEST:
            is_json = "json" in response.headers.get("Content-Type", "")
            raise KubeError(response.status, response.json()["message"] if is_json else response.data.decode())
        return response
