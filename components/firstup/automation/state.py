"""What a stack's exported state tells."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Secret, SecretStr

from firstup.automation.events import gate_of

_SIGNATURE_KEY, _SECRET_SIGNATURE = "4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"
_ROOT_TYPE = "pulumi:pulumi:Stack"


@dataclass(frozen=True, repr=False)
class State:
    export: Mapping[str, Any]

    @property
    def resources(self) -> list[dict[str, Any]]:
        return self._part("resources") or []

    @property
    def outputs(self) -> dict[str, Any]:
        root = next((one for one in self.resources if one["type"] == _ROOT_TYPE and not one.get("parent")), {})
        return {name: _conceal(value) for name, value in (root.get("outputs") or {}).items()}

    def gates(self, kind: str) -> list[dict[str, Any]]:
        """The stored inputs of the gates of that kind which a destroy would run, with their secrets in the clear."""
        stored = (one for one in self.resources if gate_of(one["urn"]) and not one.get("retainOnDelete"))
        return [props for one in stored if (props := revealed(one.get("outputs") or {})).get("kind") == kind]

    @property
    def unaccounted(self) -> tuple[str, ...]:
        """A gate that was cut short leaves nothing of its own in the cloud."""
        urns = (one["resource"]["urn"] for one in self._part("pending_operations") or () if one["type"] == "creating")
        return tuple(urn for urn in urns if not gate_of(urn))

    @property
    def encryption(self) -> dict[str, str]:
        """The keys of a stack's file that name its secrets provider. Without them Pulumi would choose another."""
        provider = self._part("secrets_providers") or {}
        settings = provider.get("state") or {}
        if provider.get("type") == "cloud":
            return {"secretsprovider": settings["url"], "encryptedkey": settings["encryptedkey"]}
        return {"encryptionsalt": settings["salt"]} if provider.get("type") == "passphrase" else {}

    def _part(self, key: str) -> Any:
        return (self.export.get("deployment") or {}).get(key)


def revealed(value: Any) -> Any:
    if isinstance(value, list):
        return [revealed(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(_SIGNATURE_KEY) == _SECRET_SIGNATURE:
        return revealed(json.loads(value["plaintext"]))
    return {key: revealed(item) for key, item in value.items()}


def _conceal(value: Any) -> Any:
    if isinstance(value, list):
        return [_conceal(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(_SIGNATURE_KEY) != _SECRET_SIGNATURE:
        return {key: _conceal(item) for key, item in value.items()}
    plain = _conceal(json.loads(value["plaintext"]))
    return SecretStr(plain) if isinstance(plain, str) else Secret(plain)
