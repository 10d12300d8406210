"""The Scaleway endpoint: checks the key, and hands the request to its operation."""

import json
import re
import threading
from urllib.parse import unquote

from werkzeug import Request, Response

from firstup_sandbox.core import faults
from firstup_sandbox.core.web import json_response, route_pattern
from firstup_sandbox.core.world import World
from firstup_sandbox.scaleway import domains, gateways, networks
from firstup_sandbox.scaleway.kapsule import balancers, clusters, pools
from firstup_sandbox.scaleway.kapsule.model import REVIEW_PATH, Cluster
from firstup_sandbox.scaleway.model import ApiObject, Call, Json, Operation, ScalewayError, invalid

_ROUTES: list[tuple[re.Pattern[str], Operation]] = [
    (route_pattern(route), operation)
    for module in (balancers, clusters, domains, gateways, networks, pools)
    for route, operation in module.ROUTES.items()
]
_SECRET_KEY = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ScalewayApi:
    def __init__(self, world: World) -> None:
        self._world = world
        self._api_objects: dict[str, ApiObject] = {}
        self._lock = threading.Lock()

    def answer(self, request: Request) -> Response:
        if isinstance(cluster := self._api_objects.get(request.path.removeprefix(REVIEW_PATH)), Cluster):
            return json_response(cluster.review(request.get_json()))
        if fault := faults.inject(self._world, "scaleway", request):
            status, message = (429, "too many requests") if fault == "throttled" else (503, "service unavailable")
            return json_response({"message": message}, status, {"Retry-After": "1"})
        try:
            with self._lock:
                body = self._operate(request)
                return Response(status=204) if body is None else json_response(body)
        except ScalewayError as error:
            return json_response(error.body, error.status)

    def _operate(self, request: Request) -> Json | None:
        key = request.headers.get("X-Auth-Token", "")
        if not _SECRET_KEY.fullmatch(key):
            raise ScalewayError(401, "denied_authentication", "authentication is denied")
        try:
            given = {**request.args.to_dict(), **json.loads(request.get_data() or "{}")}
        except ValueError:
            raise invalid("the body is not JSON") from None
        for pattern, operation in _ROUTES:
            if match := pattern.fullmatch(f"{request.method} {request.path}"):
                path = {name: unquote(value) for name, value in match.groupdict().items()}
                return operation(Call(self._world, self._api_objects, key, path, given))
        raise ScalewayError(501, "not_implemented", f"The sandbox does not model {request.method} {request.path}.")
