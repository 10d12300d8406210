"""What the clouds' HTTP APIs share."""

import json
import logging
import re
import socket
import ssl
from collections.abc import Callable, Mapping

from werkzeug import Request, Response
from werkzeug.serving import make_server


def serve(listener: socket.socket, answer: Callable[[Request], Response], tls: ssl.SSLContext | None = None) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    host, port = listener.getsockname()
    application = Request.application(answer)
    make_server(host, port, application, threaded=True, ssl_context=tls, fd=listener.fileno()).serve_forever()


def route_pattern(route: str) -> re.Pattern[str]:
    """For a route like `/pools/{id}`, with a named group for each pair of braces."""
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route))


def json_response(body: Mapping[str, object], status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, mimetype="application/json")
