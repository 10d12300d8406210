"""What a stack's exported state tells."""

import json
from collections.abc import Callable, Mapping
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
        return {name: revealed(value, _as_secret) for name, value in (root.get("outputs") or {}).items()}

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
    def encryption(self) -> dict[str, Any]:
        """The `StackSettings` that name the stack's secrets provider. Without them Pulumi would choose another."""
        provider = self._part("secrets_providers") or {}
        settings = provider.get("state") or {}
        if provider.get("type") == "cloud":
            return {"secrets_provider": settings["url"], "encrypted_key": settings["encryptedkey"]}
        return {"encryption_salt": settings["salt"]} if provider.get("type") == "passphrase" else {}

    def _part(self, key: str) -> Any:
        return (self.export.get("deployment") or {}).get(key)


def revealed(value: Any, mark: Callable[[Any], Any] = lambda secret: secret) -> Any:
    """`value`, with each secret in it decoded and passed through `mark`."""
    if isinstance(value, list):
        return [revealed(item, mark) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(_SIGNATURE_KEY) == _SECRET_SIGNATURE:
        return mark(revealed(json.loads(value["plaintext"]), mark))
    return {key: revealed(item, mark) for key, item in value.items()}


def _as_secret(plain: Any) -> object:
    return SecretStr(plain) if isinstance(plain, str) else Secret(plain)
