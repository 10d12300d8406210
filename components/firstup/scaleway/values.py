"""Argument types for things in Scaleway."""

import ipaddress
import re
from typing import Annotated

from pydantic import AfterValidator

from firstup.spec.values import Cidr, LowerCase, matching

_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ZONE = r"[a-z]{2}-[a-z]{3}-[1-9]"
_NETWORK_PREFIXES = range(20, 30)
_RESERVED = ("0.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255/32")


def _network_cidr(given: str) -> str:
    network = ipaddress.IPv4Network(given)
    if network.prefixlen not in _NETWORK_PREFIXES:
        raise ValueError("must be from a /20 to a /29 on Scaleway. Take a range like 172.16.8.0/22.")
    for reserved in _RESERVED:
        if network.overlaps(ipaddress.IPv4Network(reserved)):
            raise ValueError(f"lies in {reserved}, which Scaleway reserves. Take a range like 172.16.8.0/22.")
    return given


NetworkCidr = Annotated[Cidr, AfterValidator(_network_cidr)]
Region = Annotated[str, LowerCase, matching(r"[a-z]{2}-[a-z]{3}", "a Scaleway region, like fr-par")]
Zone = Annotated[str, LowerCase, matching(_ZONE, "a Scaleway zone, like fr-par-1")]
Id = Annotated[str, LowerCase, matching(rf"([a-z0-9-]+/)?{_UUID}", "a UUID, with or without its region or zone")]


def region_of(place: str) -> str:
    """Of a region, a zone, or an ID that starts with one. Empty for a bare UUID."""
    return place[: len("fr-par")] if place[2:3] == "-" else ""


def zone_of(place: str) -> str:
    """Of a zone, or an ID that starts with one. Empty for any other ID."""
    start = place.partition("/")[0]
    return start if re.fullmatch(_ZONE, start) else ""


def is_unlisted_zone(zone: str) -> bool:
    """No region is known to have more than three."""
    return zone[-1:] > "3"
