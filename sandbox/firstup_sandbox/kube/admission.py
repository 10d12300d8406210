"""Serves admission webhooks to a real API server, over TLS under the cluster's own authority."""

import base64
import contextlib
import json
import socket
import ssl
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.client import parse_headers
from typing import NamedTuple

from firstup_sandbox.core.world import World
from firstup_sandbox.kube.client import KubeError, Object

Hook = Callable[[str, Object], list[Object]]
"""Takes the URL's path and the admission request, and returns a JSON patch."""


class Request(NamedTuple):
    host: str
    path: str
    body: bytes


class DeniedError(Exception):
    """A hook refuses the object."""


def serve(world: World, listener: socket.socket, talk: Callable[[socket.socket], object]) -> None:
    """Talk to each caller in the background, until `close`."""

    def handle_connection(connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError, KubeError):  # The API server reports the broken call.
            talk(connection)

    def accept() -> None:
        with listener, contextlib.suppress(OSError):
            while True:
                world.background(partial(handle_connection, listener.accept()[0]))

    world.background(accept)


def close(listener: socket.socket) -> None:
    listener.shutdown(socket.SHUT_RDWR)


def answer(connection: socket.socket, tls: ssl.SSLContext, respond: Callable[[Request], Object | None]) -> None:
    """Answer one request: with JSON, or with 404 for None."""
    with tls.wrap_socket(connection, server_side=True) as secure, secure.makefile("rb") as stream:
        words = stream.readline().decode().split()
        headers = parse_headers(stream)
        length = int(headers.get("Content-Length", 0))
        if len(words) < 2 or len(body := stream.read(length)) < length:
            return
        found = respond(Request(headers.get("Host", "").partition(":")[0], words[1].partition("?")[0], body))
        status, reply = ("404 Not Found", "{}") if found is None else ("200 OK", json.dumps(found))
        head = f"Content-Type: application/json\r\nContent-Length: {len(reply)}\r\nConnection: close"
        secure.sendall(f"HTTP/1.1 {status}\r\n{head}\r\n\r\n{reply}".encode())


def review(hook: Hook, request: Request) -> Object:
    """The answer to an AdmissionReview."""
    asked = json.loads(request.body)
    about = asked.pop("request")
    return {**asked, "response": {"uid": about["uid"], **_verdict(hook, request.path, about)}}


def _verdict(hook: Hook, path: str, request: Object) -> Object:
    try:
        patch = hook(path, request)
    except DeniedError as denial:
        return {"allowed": False, "status": {"code": HTTPStatus.FORBIDDEN, "message": str(denial)}}
    encoded = base64.b64encode(json.dumps(patch).encode()).decode()
    return {"allowed": True, **({"patchType": "JSONPatch", "patch": encoded} if patch else {})}
