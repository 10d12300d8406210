"""Resource types that the sandbox does not model: accepted, given plausible outputs, and noted in the journal."""

import secrets

from firstup_sandbox.core.journal import INERT
from firstup_sandbox.plugins import sdk_source
from firstup_sandbox.plugins.invented import Invention, as_outputs
from firstup_sandbox.plugins.provider import Call, Handler, Launch, Provider
from firstup_sandbox.plugins.values import UNKNOWN, Properties, merge, pick


class InertProvider(Provider):
    def handler(self, resource_type: str) -> Handler:
        return Inert(self.launch)


class Inert(Handler):
    def __init__(self, launch: Launch) -> None:
        self._launch = launch

    def check(self, call: Call) -> Properties:
        if "name" in call.inputs or "name" not in self._shape(call).fields:
            return call.inputs
        return {**call.inputs, "name": call.old_inputs.get("name") or call.auto_name(7)}

    def preview(self, call: Call) -> Properties:
        self._note(call)
        if call.id:
            return self.update(call)
        outputs = self._shape(call).fields
        # The cloud adds to a block that the program gives.
        known = {name: value for name, value in self._echo(call).items() if not _is_block(outputs.get(name, ""))}
        return dict.fromkeys(outputs, UNKNOWN) | known

    def create(self, call: Call) -> tuple[str, Properties]:
        self._note(call)
        resource_id = f"{call.name}-{secrets.token_hex(4)}"
        return resource_id, self._completed(call, self._invent(call, resource_id))

    def read(self, call: Call) -> tuple[Properties, Properties]:
        self._note(call)
        return call.inputs, call.state if call.inputs else self._invent(call, call.id) | call.state

    def update(self, call: Call) -> Properties:
        return self._completed(call, pick(call.state, *self._shape(call).fields))

    def delete(self, call: Call) -> None:
        self._note(call)

    def _note(self, call: Call) -> None:
        self._launch.world.journal.record(call.type, INERT, name=call.name)

    def _completed(self, call: Call, made: Properties) -> Properties:
        blocks = [name for name, hint in self._shape(call).fields.items() if _is_block(hint)]
        return made | merge(pick(made, *blocks), self._echo(call))

    def _echo(self, call: Call) -> Properties:
        return as_outputs(call.inputs, sdk_source.all_outputs(self._launch.sdk, call.type))

    def _invent(self, call: Call, resource_id: str) -> Properties:
        return Invention(call.type, resource_id).of(self._shape(call))

    def _shape(self, call: Call) -> sdk_source.Shape:
        return sdk_source.of_resource(self._launch.sdk, call.type)


def _is_block(hint: str) -> bool:
    return hint.startswith("'") and "outputs." in hint
