"""The one seam through which gates talk to an API server: JSON in and out, every failure an `ApiFault`.

The Kubernetes package is imported on first use, since most programs declare gates and never ask a cluster.
"""

import contextlib
import json
import ssl
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import urllib3.exceptions

from firstup._support.importing import importing
from firstup.kube.faults import ApiFault, Kind
from firstup.kube.login import Credentials, Login
from firstup.kube.watch import Watches

Json = dict[str, Any]

_CONNECT_AND_READ_SECONDS = (5, 35)  # an admission webhook may take 30 s to time out
_WATCH_SECONDS = 30  # under the read timeout, so that the server ends a quiet watch
_PAGE = 500
_CERTIFICATE_NOT_YET_VALID = 9  # OpenSSL's X509_V_ERR_CERT_NOT_YET_VALID
_FAULTS: dict[int, Kind] = {401: "unauthenticated", 403: "forbidden", 404: "missing", 409: "conflict", 429: "throttled"}


class KubeClient:
    def __init__(self, login: Callable[[], Login]) -> None:
        self.watches = Watches(self._changes)
        self._find_login = login
        self._signing_in = threading.Lock()
        self._login: Login | None = None
        self._credentials: Credentials | None = None
        self._transport: Any = None
        self._served: dict[tuple[str, str], Json] = {}
        # TLS libraries take client keys from files only.
        self._keys = tempfile.TemporaryDirectory(prefix="firstup-")

    def close(self) -> None:
        self.watches.close()
        if self._transport:
            self._transport.close()
        self._keys.cleanup()

    def get(self, path: str, **query: str | int) -> Json:
        return self.send("GET", path, None, **query)

    def find(self, path: str) -> Json | None:
        try:
            return self.get(path)
        except ApiFault as fault:
            if fault.kind != "missing":
                raise
            return None

    def delete(self, path: str) -> None:
        try:
            self.send("DELETE", path, propagationPolicy="Background")
        except ApiFault as fault:
            if fault.kind != "missing":
                raise

    def create_if_absent(self, collection: str, item: Json) -> None:
        try:
            self.send("POST", collection, item, fieldManager="firstup")
        except ApiFault as fault:
            if fault.kind != "conflict":
                raise

    def patch(self, path: str, changes: Json) -> None:
        """A JSON merge patch."""
        self.send("PATCH", path, changes, fieldManager="firstup")

    def apply(self, path: str, item: Json, manager: str) -> Json:
        """A server-side apply, which takes the fields from their other managers."""
        return self.send("PATCH", path, item, fieldManager=manager, force="true")

    def collection(self, api_version: str, kind: str, namespace: str | None = None) -> str | None:
        """The path under which objects of that kind live, or None while the server does not serve it."""
        base = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if (api_version, kind) not in self._served:
            for served in (self.find(base) or {}).get("resources", []):
                if "/" not in served["name"]:
                    self._served[api_version, served["kind"]] = served
        if not (served := self._served.get((api_version, kind))):
            return None
        scope = f"/namespaces/{namespace}" if served["namespaced"] and namespace else ""
        return f"{base}{scope}/{served['name']}"

    def collection_in_group(self, group: str, kind: str, namespace: str | None = None) -> str | None:
        """Like `collection`, in whichever version the server has."""
        versions = (self.find(f"/apis/{group}") or {}).get("versions", []) if group else [{"groupVersion": "v1"}]
        paths = (self.collection(version["groupVersion"], kind, namespace) for version in versions)
        return next(filter(None, paths), None)

    def items(self, path: str, **query: str) -> Iterator[Json]:
        more = ""
        while True:
            page = self.get(path, limit=_PAGE, **query, **{"continue": more})
            yield from page.get("items") or []
            if not (more := page["metadata"].get("continue")):
                return

    def send(self, method: str, path: str, body: Json | None = None, **query: str | int) -> Json:
        self.watches.note(method, path, query)
        with self._reply(method, path, body, query) as reply:
            return _json(reply.read().decode(errors="replace"))

    def _changes(self, collection: str, selectors: Mapping[str, str]) -> Iterator[None]:
        """Yields when the watch begins, since something may have changed before that, and then at each event."""
        # Without a version, the server first waits for its cache to catch up, and may give up on that.
        query = {**selectors, "watch": "true", "resourceVersion": "0", "timeoutSeconds": _WATCH_SECONDS}
        with self._reply("GET", collection, None, query) as reply, contextlib.closing(reply.response):
            yield
            for _ in reply.response.stream():
                yield

    @contextlib.contextmanager
    def _reply(self, method: str, path: str, body: Json | None, query: Mapping[str, object]) -> Iterator[Any]:
        with importing():
            from kubernetes.client.exceptions import ApiException

        with self._signing_in:
            login = self._login = self._login or self._find_login()
            token = self._sign_in(login).token
        patch_type = "apply-patch+yaml" if "force" in query else "merge-patch+json"
        sent_as = f"application/{patch_type if method == 'PATCH' else 'json'}"
        headers = {"Accept": "application/json", "Content-Type": sent_as, "User-Agent": "firstup"}
        if token:
            headers["Authorization"] = f"Bearer {token.strip()}"
        url = login.server + path + (f"?{text}" if (text := urlencode({k: v for k, v in query.items() if v})) else "")
        try:
            reply = self._transport.request(method, url, headers, body, _request_timeout=_CONNECT_AND_READ_SECONDS)
            if reply.status == 401:
                with self._signing_in:
                    self._credentials = None
            if reply.status >= 300:
                raise _http_fault(reply.status, reply.read().decode(errors="replace"), reply.getheader("Retry-After"))
            yield reply
        except (ApiException, urllib3.exceptions.HTTPError, OSError) as error:
            raise _transport_fault(error, urlsplit(login.server).netloc) from None

    def _sign_in(self, login: Login) -> Credentials:
        if self._credentials is None or self._credentials.is_stale():
            self._credentials = login.sign_in()
            if self._transport is None or self._credentials.certificate:
                self._transport = self._connect(login, self._credentials)
        return self._credentials

    def _connect(self, login: Login, credentials: Credentials) -> Any:
        with importing():
            from kubernetes.client.configuration import Configuration
            from kubernetes.client.rest import RESTClientObject

        settings = Configuration(host=login.server, ca_cert_data=login.authority, proxy=login.proxy)
        settings.retries = False  # the gate's loop owns retrying
        settings.tls_server_name = login.server_name
        if credentials.certificate:
            bundle = Path(self._keys.name, "client.pem")
            bundle.write_text(f"{credentials.certificate}\n{credentials.key}\n")
            settings.cert_file = str(bundle)
        return RESTClientObject(settings)


def _json(text: str) -> Json:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"message": text}


def _http_fault(status: int, text: str, retry_after: str | None) -> ApiFault:
    lines = str(_json(text).get("message", "")).splitlines()
    # /readyz lists every check, and marks the failing ones.
    message = " ".join([line for line in lines if line.startswith("[-]")] or lines)[:500]
    kind = _FAULTS.get(status, "server" if status >= 500 else "refused")
    return ApiFault(kind, f"HTTP {status}: {message}", int(retry_after) if (retry_after or "").isdigit() else 0)  # type: ignore[arg-type]


def _transport_fault(error: BaseException, host: str) -> ApiFault:
    if isinstance(error, urllib3.exceptions.NameResolutionError):
        return ApiFault("name", host.partition(":")[0])
    root = error
    while cause := root.__cause__ or root.__context__:
        root = cause
    if isinstance(root, ssl.SSLCertVerificationError):
        kind: Kind = "clock" if root.verify_code == _CERTIFICATE_NOT_YET_VALID else "certificate"
        return ApiFault(kind, f"{host}: {root.verify_message}")
    if isinstance(root, ssl.SSLError) and (root.library in ("X509", "PEM", "ASN1") or "cadata" in str(root)):
        return ApiFault("kubeconfig", "a certificate or key in it is not valid PEM")
    return ApiFault("connection", f"{host}: {getattr(root, 'strerror', None) or root}")
