"""Routes EKS requests by botocore's own model of the API."""

import json
import threading
from collections import defaultdict
from urllib.parse import unquote

from botocore import xform_name
from werkzeug import Request, Response

from firstup_sandbox.aws.calls import AwsError, Json, Scope
from firstup_sandbox.aws.clients import service_model
from firstup_sandbox.aws.eks import (
    access,
    addons,
    authenticator,
    clusters,
    fargate_profiles,
    node_groups,
    pod_identity,
    request_rules,
    tags,
)
from firstup_sandbox.aws.eks.model import REVIEW_PATH, Call, Cluster, invalid
from firstup_sandbox.core.web import json_response, route_pattern
from firstup_sandbox.core.world import World

_OPERATION_MODULES = (access, addons, clusters, fargate_profiles, node_groups, pod_identity, tags)


class EksService:
    def __init__(self, world: World) -> None:
        self._world = world
        self._clusters: defaultdict[tuple[str, str], dict[str, Cluster]] = defaultdict(dict)
        self._lock = threading.Lock()
        model = service_model("eks")
        self._routes = [
            (route_pattern(operation.http["requestUri"]), operation)
            for operation in map(model.operation_model, model.operation_names)
        ]
        world.names.add_zone(clusters.ZONE, negative_ttl=900)

    def answer(self, scope: Scope, request: Request) -> Response:
        name, parameters = self._parse(request)
        handlers = (getattr(module, xform_name(name), None) for module in _OPERATION_MODULES)
        if (handler := next(filter(None, handlers), None)) is None:
            raise AwsError(400, "InvalidRequestException", f"The sandbox does not model eks:{name}.")
        request_rules.validate(name, parameters)
        with self._lock:
            call = Call(self._world, scope, parameters, self._clusters[scope.account, scope.region])
            return json_response(handler(call))

    def review(self, request: Request) -> Response:
        """Answer an API server's webhook."""
        host = request.path.removeprefix(REVIEW_PATH)
        cluster = next((each for each in self._all() if each.control_plane.host == host), None)
        return json_response(authenticator.review(cluster, request.get_json())) if cluster else Response(status=404)

    def user_of(self, resource_id: str) -> str | None:
        for cluster in self._all():
            network = cluster.description["resourcesVpcConfig"]
            if resource_id in (*network["subnetIds"], *network["securityGroupIds"]):
                return cluster.subject
            for group in [*cluster.node_groups.values(), *cluster.fargate_profiles.values()]:
                if resource_id in group.description["subnets"]:
                    return group.subject
        return None

    def _all(self) -> list[Cluster]:
        return [cluster for regional in list(self._clusters.values()) for cluster in list(regional.values())]

    def _parse(self, request: Request) -> tuple[str, Json]:
        path = request.environ["RAW_URI"].partition("?")[0]  # An ARN in the path holds an escaped slash.
        for pattern, operation in self._routes:
            if operation.http["method"] == request.method and (match := pattern.fullmatch(path)):
                parameters = json.loads(request.get_data() or "{}")
                for name, shape in operation.input_shape.members.items():
                    place, key = shape.serialization.get("location"), shape.serialization.get("name", name)
                    if place == "uri":
                        parameters[name] = unquote(match[key])
                    elif place == "querystring" and key in request.args:
                        parameters[name] = request.args.getlist(key) if shape.type_name == "list" else request.args[key]
                if missing := set(operation.input_shape.required_members) - set(parameters):
                    raise invalid(f"Missing required parameters: {', '.join(sorted(missing))}")
                return operation.name, parameters
        raise AwsError(404, "UnknownOperationException", f"EKS has no operation at {request.method} {path}.")
