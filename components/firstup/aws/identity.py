"""Whom a resource's AWS provider acts as, as plain data that a gate can store and sign in with."""

import json
import re
from collections.abc import Mapping
from typing import Any

import pulumi

from firstup._pulumi.provider_settings import settings_of
from firstup.aws.proxies import PROXY_SETTINGS

Identity = dict[str, Any]

_TEXT_SETTINGS = (
    "region",
    "profile",
    "accessKey",
    "secretKey",
    "token",
    "stsRegion",
    "customCaBundle",
    *PROXY_SETTINGS,
)
_JSON_SETTINGS = (
    "assumeRoles",
    "assumeRoleWithWebIdentity",
    "sharedConfigFiles",
    "sharedCredentialsFiles",
    "endpoints",
    "useFipsEndpoint",
    "useDualstackEndpoint",
)
_FREE_KEYS = ("tags",)


def identity_of(resource: pulumi.Resource) -> pulumi.Output[Identity]:
    """Secret. What is not in it comes from the environment, which gates share with the provider."""
    return settings_of(resource, "aws", _TEXT_SETTINGS + _JSON_SETTINGS).apply(_decode)


def _decode(settings: Mapping[str, Any]) -> Identity:
    is_json = {name for name in _JSON_SETTINGS if isinstance(settings.get(name), str)}
    return dict(_tidy({name: json.loads(value) if name in is_json else value for name, value in settings.items()}))


def _tidy(value: Any) -> Any:
    """One spelling of keys, without the provider's own bookkeeping: Args classes and dicts serialise differently."""
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    kept = {key: item for key, item in value.items() if item and not key.startswith("__")}
    return {_camel_case(key): item if key in _FREE_KEYS else _tidy(item) for key, item in kept.items()}


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)
