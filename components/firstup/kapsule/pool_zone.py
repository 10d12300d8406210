"""The zone of a pool, which must be that of its placement group and of its security group."""

from collections.abc import Mapping
from typing import Any

import pulumi

from firstup.scaleway.values import region_of, zone_of
from firstup.spec import Invalid
from firstup.spec.messages import reported_at


def one_zone(places: Mapping[str, Any], region: str | None = None) -> str | None:
    """The zone that the plain values of those keys imply, if any does. Raises `Invalid`."""
    zones = {key: zone for key, place in places.items() if isinstance(place, str) and (zone := zone_of(place))}
    first = next(iter(zones), "")
    for key, zone in zones.items():
        if region and region_of(zone) != region:
            raise Invalid(f"is in {region_of(zone)}, and the cluster in {region}. Change it, or set `region`.", key)
        if zone != zones[first]:
            fix = "A pool and its groups share one zone. Change one of the two."
            raise Invalid(f"is in {zone}, and `{first}` says {zones[first]}. {fix}", key)
    return zones.get(first)


def checked_zone(places: Mapping[str, Any], region: str | None, where: str) -> str | None:
    with reported_at(where):
        return one_zone(places, region)


def resolved_zone(
    places: Mapping[str, Any], region: pulumi.Output[str | None], default: pulumi.Output[str], where: str
) -> pulumi.Output[str]:
    """The same once Outputs resolve, or else `default`. A zone is no secret, though the ID that names it may be."""
    known = pulumi.Output.all(places, region, default)
    return pulumi.Output.unsecret(known.apply(lambda got: checked_zone(got[0], got[1], where) or got[2]))


def in_zone(group_id: pulumi.Input[str] | None, zone: pulumi.Input[str]) -> pulumi.Input[str] | None:
    """The provider reads a placement group's ID back with its zone, and would replace the pool for the difference."""
    if group_id is None or (isinstance(group_id, str) and zone_of(group_id)):
        return group_id
    return pulumi.Output.all(zone, group_id).apply(lambda both: f"{both[0]}/{both[1].rpartition('/')[2]}")
