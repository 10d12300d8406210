"""Whom a resource's Scaleway provider acts as, and where, as plain data that a gate can store."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import pulumi

from firstup._pulumi.provider_settings import settings_of

_PACKAGE = "scaleway"
# The provider takes its settings in either spelling.
_SIGN_IN = {
    "profile": "profile",
    "secretKey": "secretKey",
    "secret_key": "secretKey",
    "apiUrl": "apiUrl",
    "api_url": "apiUrl",
}


def identity_of(resource: pulumi.Resource) -> pulumi.Output[dict[str, str]]:
    """Secret. The region and the project are not in it: gates take those from the resource that they guard."""
    return settings_of(resource, _PACKAGE, list(_SIGN_IN)).apply(_given)


def zone_in(region: pulumi.Input[str], resource: pulumi.Resource, unfit: Collection[str] = ()) -> pulumi.Output[str]:
    """The provider's zone if it lies in `region`, else the region's first. The provider would take fr-par-1."""

    def choose(known: list[Any]) -> str:
        zone = os.environ.get("SCW_DEFAULT_ZONE") or known[1].get("zone", "")
        return zone if zone.startswith(known[0]) and zone not in unfit else f"{known[0]}-1"

    return pulumi.Output.unsecret(pulumi.Output.all(region, settings_of(resource, _PACKAGE, ["zone"])).apply(choose))


def stack_region() -> str | None:
    """The default provider's region, where the environment or the stack states one."""
    return os.environ.get("SCW_DEFAULT_REGION") or pulumi.Config(_PACKAGE).get("region")


def _given(settings: Mapping[str, Any]) -> dict[str, str]:
    return {_SIGN_IN[name]: value for name, value in settings.items()}
