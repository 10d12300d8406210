"""Resource types that the sandbox does not model: accepted, given plausible outputs, and noted in the journal."""

import json
import re
import secrets
from functools import cache
from pathlib import Path
from typing import Any

from firstup_sandbox.accounts import ACCOUNT
from firstup_sandbox.core.journal import INERT
from firstup_sandbox.kube.kubeconfig import one_context
from firstup_sandbox.layout import DEFAULT_REGION
from firstup_sandbox.plugins.provider import Call, Handler, Launch, Provider
from firstup_sandbox.plugins.values import UNKNOWN, Properties, pick

INERT_DOMAIN = "inert.invalid"
_GETTER = re.compile(
    r'@pulumi\.getter(?:\(name="(\w+)"\))?\n(?:\s+@.*\n)*\s+def (\w+)\(self\) -> pulumi\.Output\[(.*)\]:'
)
_EMPTY: dict[str, Any] = {"Sequence": [], "Mapping": {}, "bool": False, "int": 0, "float": 0}


class InertProvider(Provider):
    def handler(self, resource_type: str) -> Handler:
        return Inert(self.launch)


class Inert(Handler):
    def __init__(self, launch: Launch) -> None:
        self._launch = launch

    def check(self, call: Call) -> Properties:
        if "name" in call.inputs or "name" not in computed_outputs(self._launch.sdk, call.type):
            return call.inputs
        return {**call.inputs, "name": call.old_inputs.get("name") or call.auto_name(7)}

    def preview(self, call: Call) -> Properties:
        self._note(call)
        if call.id:
            return self.update(call)
        return dict.fromkeys(computed_outputs(self._launch.sdk, call.type), UNKNOWN) | call.inputs

    def create(self, call: Call) -> tuple[str, Properties]:
        self._note(call)
        resource_id = f"{call.name}-{secrets.token_hex(4)}"
        return resource_id, self._invent(call, resource_id) | call.inputs

    def read(self, call: Call) -> tuple[Properties, Properties]:
        self._note(call)
        return call.inputs, call.state if call.inputs else self._invent(call, call.id) | call.state

    def update(self, call: Call) -> Properties:
        return pick(call.state, *computed_outputs(self._launch.sdk, call.type)) | call.inputs

    def delete(self, call: Call) -> None:
        self._note(call)

    def _note(self, call: Call) -> None:
        self._launch.world.journal.record(call.type, INERT, name=call.name)

    def _invent(self, call: Call, resource_id: str) -> Properties:
        outputs = computed_outputs(self._launch.sdk, call.type)
        return {name: _invent(name, annotation, call.type, resource_id) for name, annotation in outputs.items()}


@cache
def computed_outputs(sdk: Path, resource_type: str) -> dict[str, str]:
    """The outputs that a type always has, with their annotations. Read from the SDK's source, which is all we have."""
    _, module, kind = resource_type.split(":")
    folder = sdk if module.startswith("index") else sdk / module.partition("/")[0].partition(".")[0]
    wanted = kind.lower()
    for file in folder.rglob("*.py"):
        if file.stem.replace("_", "").lower() == wanted and f"'{resource_type}'" in (source := file.read_text()):
            getters = _GETTER.findall(source)
            return {wire or name: hint for wire, name, hint in getters if not hint.startswith("Optional")}
    return {}


def _invent(name: str, annotation: str, resource_type: str, resource_id: str) -> Any:
    host = f"{re.sub(r'[^a-z0-9]+', '-', resource_id.lower())}.{INERT_DOMAIN}"
    if name == "kubeconfigs":
        return [_kubeconfig(f"https://{host}")]
    if annotation != "_builtins.str":
        return _EMPTY.get(annotation.removeprefix("_builtins.").partition("[")[0], {})
    if name == "arn" or name.endswith("Arn"):
        service = resource_type.split(":")[1].partition("/")[0]
        return f"arn:aws:{service}:{DEFAULT_REGION}:{ACCOUNT}:{resource_id}"
    if name.endswith("Ip"):
        return "192.0.2.1"
    if name.lower().endswith(("endpoint", "url")):
        return f"https://{host}"
    return host if name.lower().endswith(("dnsname", "dns", "fqdn", "domainname")) else resource_id


def _kubeconfig(server: str) -> Properties:
    config = one_context("inert", {"server": server}, {"token": "inert"})
    return {"configFile": json.dumps(config), "host": server, "token": "inert", "clusterCaCertificate": ""}
