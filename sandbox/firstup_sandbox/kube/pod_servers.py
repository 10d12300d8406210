"""The webhooks and APIs that pods would serve. The API server reaches them through its egress tunnel."""

import base64
import datetime
import re
import socket
import threading
import time
from http.client import parse_headers
from pathlib import Path

from firstup_sandbox.core import delays
from firstup_sandbox.core.world import World
from firstup_sandbox.kube import admission
from firstup_sandbox.kube.client import KubeClient, KubeError, Object
from firstup_sandbox.kube.pki import Identities
from firstup_sandbox.kube.status import is_ready

CONTROLLER_CLASS = "service.k8s.aws/nlb"
_LONG_AGO_REAL_SECONDS = 45


class PodServers:
    """A webhook starts to answer a while after its pod is Ready.

    The engine needs real time to get from a release to the next resource, in which a delay in cloud time would run
    out by chance. So the delay counts from the first call, unless the pod started long ago by both clocks.
    """

    def __init__(self, world: World, admin: KubeClient, pki: Path) -> None:
        self._world = world
        self._admin = admin
        self._lock = threading.Lock()
        self._answers_at: dict[str, float] = {}
        self._identities = Identities(pki)

    def handle_connection(self, tunnel: socket.socket) -> None:
        with tunnel.makefile("rb") as stream:
            address = stream.readline().decode().removeprefix("CONNECT ").partition(":")[0]
            parse_headers(stream)
        pods = self._admin.request("GET", f"/api/v1/pods?fieldSelector=status.podIP={address}")["items"]
        if (pod := next(filter(is_ready, pods), None)) is None:
            tunnel.sendall(b"HTTP/1.1 503 connection refused\r\nContent-Length: 0\r\n\r\n")
            return
        tunnel.sendall(b"HTTP/1.1 200 OK\r\n\r\n")

        def respond(request: admission.Request) -> Object | None:
            if b"AdmissionReview" not in request.body:
                return _discovery(request.path)
            with self._lock:
                if not self._has_started(pod, request.host):
                    raise ConnectionResetError
            return admission.review(_admit, request)

        admission.answer(tunnel, self._identities.server(lambda: self._mounted_certificate(pod)), respond)

    def _mounted_certificate(self, pod: Object) -> bytes | None:
        """Of a chart that makes an authority of its own, and names only that one in its `caBundle`."""
        for volume in pod["spec"].get("volumes", []):
            if name := volume.get("secret", {}).get("secretName"):
                secret = self._admin.get(f"/api/v1/namespaces/{pod['metadata']['namespace']}/secrets/{name}") or {}
                if all(pair := [secret.get("data", {}).get(key) for key in ("tls.key", "tls.crt")]):
                    return b"\n".join(map(base64.b64decode, pair))
        return None

    def _has_started(self, pod: Object, host: str) -> bool:
        clock, namespace, name = self._world.clock, pod["metadata"]["namespace"], host.partition(".")[0]
        try:
            uid = self._admin.request("GET", f"/api/v1/namespaces/{namespace}/services/{name}")["metadata"]["uid"]
        except KubeError:
            return False
        if uid not in self._answers_at:
            subject = f"webhook/{namespace}/{name}"
            seconds = self._world.draw(delays.WEBHOOK_START, subject)
            started = datetime.datetime.fromisoformat(pod["status"]["startTime"]).timestamp()
            if time.time() - started > _LONG_AGO_REAL_SECONDS and clock.since(started) > seconds:
                seconds = 0
            self._answers_at[uid] = clock.now() + seconds
            self._world.journal.record(subject, "first-called", delay=seconds)
        return clock.now() >= self._answers_at[uid]


def _discovery(path: str) -> Object | None:
    """Enough for an APIService to turn Available. Clients take an API with no kind at all for a broken one."""
    if not (served := re.fullmatch(r"/apis/([^/]+/[^/]+)", path)):
        return None
    kind = {"name": "samples", "singularName": "sample", "kind": "Sample", "namespaced": False, "verbs": ["get"]}
    return {"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": served[1], "resources": [kind]}


def _admit(path: str, request: Object) -> list[Object]:
    kind, spec = request["kind"]["kind"], (request.get("object") or {}).get("spec") or {}
    if kind in ("Issuer", "ClusterIssuer") and not spec:
        raise admission.DeniedError("spec: Required value: at least one issuer must be configured")
    if kind == "TargetGroupBinding" and not {"targetGroupARN", "targetGroupName"} & spec.keys():
        raise admission.DeniedError("must provide either TargetGroupARN or TargetGroupName")
    if path == "/mutate-v1-service" and spec.get("type") == "LoadBalancer" and not spec.get("loadBalancerClass"):
        return [{"op": "add", "path": "/spec/loadBalancerClass", "value": CONTROLLER_CLASS}]
    return []
