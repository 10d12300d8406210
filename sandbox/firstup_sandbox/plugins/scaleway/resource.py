"""What the Terraform bridge does for every Scaleway type. A subclass says what is particular to one."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from firstup_sandbox.plugins import polling
from firstup_sandbox.plugins.provider import Call, Difference, Handler, PartlyCreatedError, ProviderError
from firstup_sandbox.plugins.scaleway.session import NotFoundError, Session, bare, snake_case
from firstup_sandbox.plugins.values import UNKNOWN, Properties, changed_keys, drifted, pick

_TRANSIENT = ("allocating", "attaching", "configuring", "creating", "deleting", "detaching", "scaling", "updating")


class Resource(Handler):
    """Its id is `<region or zone>/<uuid>`."""

    types: ClassVar[tuple[str, ...]]
    """Its token, and the deprecated one."""
    collection: ClassVar[str] = ""
    """With `{}` for the region or zone."""
    place: ClassVar[str] = "region"
    replaced_on: ClassVar[tuple[str, ...]] = ()
    computed: ClassVar[tuple[str, ...]] = ()
    """Outputs that the cloud fills in unless they are given, so a preview cannot know them."""
    plain: ClassVar[tuple[str, ...]] = ("name", "tags")
    """Properties that the API takes and shows under the same name, in snake case."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    is_named: ClassVar[bool] = True
    minutes: ClassVar[float] = 10

    def __init__(self, session: Session) -> None:
        self.session = session

    def body(self, inputs: Properties) -> Properties:
        """The request that creates or updates it."""
        given = {snake_case(key): value for key, value in pick(inputs, *self.plain).items()}
        return {"project_id": inputs.get("projectId", self.session.project), "tags": [], **given}

    def describe(self, live: Properties, call: Call) -> Properties:
        """Its outputs, from the API's reply."""
        keys = (*self.plain, *self.computed, self.place, "projectId")
        return {key: live[name] for key in keys if live.get(name := snake_case(key)) is not None}

    def post(self, call: Call, place: str) -> Properties:
        return self.session.request("POST", self.collection.format(place), self.body(call.inputs))

    def settle(self, call: Call, resource_id: str) -> None:
        self.wait(call, lambda: self.get(resource_id).get("status") not in (*_TRANSIENT, "upgrading"))

    def change(self, call: Call) -> None:
        self.session.request("PATCH", self.path(call.id), self.body(call.inputs))

    def remove(self, call: Call) -> None:
        self.session.request("DELETE", self.path(call.id))

    def read_live(self, call: Call, resource_id: str) -> Properties:
        return self.describe(self.get(resource_id), call)

    def path(self, resource_id: str) -> str:
        return f"{self.collection.format(resource_id.partition('/')[0])}/{bare(resource_id)}"

    def get(self, resource_id: str) -> Properties:
        return self.session.request("GET", self.path(resource_id))

    def wait(self, call: Call, condition: Callable[[], object]) -> None:
        if not self.session.launch.poll(condition, call.timeout or self.minutes * 60, polling.SCALEWAY):
            raise ProviderError(f"timeout while waiting for {call.name} ({self.minutes:g}m of cloud time)")

    def check(self, call: Call) -> Properties:
        inputs = {**self.defaults, **call.inputs}
        if self.is_named and "name" not in inputs:
            inputs |= {"name": call.old_inputs.get("name") or call.auto_name(7), "__defaults": ["name"]}
        return inputs

    def diff(self, call: Call) -> Difference:
        def differs(key: str) -> bool:
            new, old = call.inputs.get(key), call.old_inputs.get(key)
            if key in (*self.computed, self.place, "projectId"):
                if new is None:
                    return False
                old = call.state.get(key)
            return bool(bare(new) != bare(old) if key.endswith("Id") else (new or None) != (old or None))

        changed = [
            key for key in changed_keys(call.old_inputs, call.inputs) if differs(key) and key not in call.ignored
        ]
        replaces = [key for key in changed if key in (*self.replaced_on, self.place, "projectId")]
        is_name_fixed = self.is_named and "__defaults" not in call.inputs
        return Difference(changed, replaces, bool(replaces) and is_name_fixed)

    def preview(self, call: Call) -> Properties:
        return (
            call.state if call.id else dict.fromkeys((*self.computed, self.place, "projectId"), UNKNOWN)
        ) | call.inputs

    def create(self, call: Call) -> tuple[str, Properties]:
        place = call.inputs.get(self.place) or getattr(self.session, self.place)
        resource_id = f"{place}/{self.post(call, place)['id']}"
        try:
            self.settle(call, resource_id)
        except ProviderError as error:
            raise PartlyCreatedError(
                str(error), resource_id, call.inputs | self.read_live(call, resource_id)
            ) from error
        return resource_id, call.inputs | self.read_live(call, resource_id)

    def read(self, call: Call) -> tuple[Properties, Properties] | None:
        try:
            live = self.read_live(call, call.id)
        except NotFoundError:
            return None
        return drifted(call.inputs, live), call.state | live

    def update(self, call: Call) -> Properties:
        self.change(call)
        self.settle(call, call.id)
        return call.inputs | self.read_live(call, call.id)

    def delete(self, call: Call) -> None:
        with contextlib.suppress(NotFoundError):
            self.remove(call)
            self.wait(call, lambda: self.is_gone(call))

    def is_gone(self, call: Call) -> bool:
        """It may also say so by raising `NotFoundError`."""
        return not self.get(call.id)
