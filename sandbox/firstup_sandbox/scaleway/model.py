"""A call to the Scaleway API, its refusal, and the things that it acts on."""

import datetime
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from firstup_sandbox.core.delays import Delay
from firstup_sandbox.core.world import World
from firstup_sandbox.scaleway.account import PROJECT

Json = dict[str, Any]
T = TypeVar("T", bound="ApiObject")

_PAGE_SIZE = 20


class ScalewayError(Exception):
    def __init__(self, status: int, kind: str, message: str, **details: str) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"type": kind, "message": message, **details}


def invalid(message: str) -> ScalewayError:
    return ScalewayError(400, "invalid_arguments", message)


@dataclass(kw_only=True, eq=False)
class ApiObject:
    world: World
    owner: str = field(repr=False)
    """The secret key that made it."""
    kind: str
    subject: str
    data: Json
    """As the API shows it."""
    _steps: int = 0

    @property
    def id(self) -> str:
        return str(self.data["id"])

    @property
    def status(self) -> str:
        return str(self.data.get("status", ""))

    def become(self, status: str, **details: Any) -> None:
        self.world.journal.record(self.subject, status, **details)
        self.data["status"] = status

    def begin(self, status: str, delay: Delay, then: Callable[[], object]) -> None:
        """Pass through `status`. A later step overtakes this one."""
        self._steps = step = self._steps + 1
        seconds = self.world.draw(delay, self.subject)
        self.become(status, delay=seconds)
        self.world.later(seconds, lambda: then() if self._steps == step else None)

    def refuse(self, hazard: str, reason: str) -> ScalewayError:
        self.world.journal.record(self.subject, "refused", hazard=hazard, reason=reason)
        return ScalewayError(412, "precondition_failed", reason)


@dataclass(frozen=True)
class Call:
    world: World
    api_objects: dict[str, ApiObject]
    owner: str = field(repr=False)
    path: dict[str, str]
    given: Json
    """The body and the query."""

    def __getitem__(self, key: str) -> Any:
        if self.given.get(key) in (None, ""):
            raise invalid(f"{key} is required")
        return self.given[key]

    def pick(self, *keys: str) -> Json:
        return {key: self.given[key] for key in keys if self.given.get(key) is not None}

    @property
    def place(self) -> Json:
        return {key: self.path[key] for key in ("region", "zone") if key in self.path}

    def make(self, cls: type[T], kind: str, label: str, data: Json, **more: Any) -> T:
        """It is not known to the API until `store`."""
        now = datetime.datetime.now(datetime.UTC).isoformat()
        project = self.given.get("project_id") or PROJECT
        common = {"id": str(uuid.uuid4()), "created_at": now, "updated_at": now, "tags": [], **self.place}
        data = {**common, "project_id": project, "organization_id": PROJECT, **self.pick("tags"), **data}
        return cls(world=self.world, owner=self.owner, kind=kind, subject=label, data=data, **more)

    def store(self, api_object: T) -> T:
        self.api_objects[api_object.id] = api_object
        return api_object

    def find(self, kind: str, object_id: str | None = None) -> Any:
        """By default the one that the path names."""
        api_object = self.api_objects.get(wanted := object_id or self.path["id"])
        if api_object is None or api_object.kind != kind or not self._is_here(api_object):
            raise ScalewayError(404, "not_found", "resource is not found", resource=kind, resource_id=wanted)
        if api_object.owner != self.owner:
            raise ScalewayError(403, "permissions_denied", "insufficient permissions")
        return api_object

    def all(self, kind: str, **having: object) -> list[Any]:
        """A filter that is None is not applied."""
        return [
            api_object
            for api_object in list(self.api_objects.values())
            if (api_object.kind, api_object.owner) == (kind, self.owner)
            if all(value in (None, api_object.data.get(key)) for key, value in having.items())
        ]

    def listing(self, kind: str, key: str, *filters: str) -> Json:
        return self.page(key, [api_object.data for api_object in self.all(kind, **self.place, **self.pick(*filters))])

    def page(self, key: str, items: Iterable[Json]) -> Json:
        listed, size = list(items), int(self.given.get("page_size", _PAGE_SIZE))
        start = (int(self.given.get("page", 1)) - 1) * size
        return {key: listed[start : start + size], "total_count": len(listed)}

    def _is_here(self, api_object: ApiObject) -> bool:
        here, its = (
            self.path.get("zone") or self.path.get("region"),
            api_object.data.get("region") or api_object.data.get("zone"),
        )
        return not (here and its) or here.startswith(its)


Operation = Callable[[Call], Json | None]
Routes = dict[str, Operation]
"""By method and path, like `GET /pools/{id}`."""


def under(base: str, routes: Routes) -> Routes:
    return {route.replace(" ", f" {base}", 1): operation for route, operation in routes.items()}


def plain_routes(path: str, kind: str, *changeable: str) -> Routes:
    """List, get and update, where they do nothing special."""

    def update(call: Call) -> Json:
        (api_object := call.find(kind)).data.update(call.pick("tags", *changeable))
        return dict(api_object.data)

    return {
        f"GET {path}": lambda call: call.listing(kind, path[1:].replace("-", "_"), "name", "project_id"),
        f"GET {path}/{{id}}": lambda call: dict(call.find(kind).data),
        f"PATCH {path}/{{id}}": update,
    }
