"""Asks Scaleway whether a zone's changes are out, for when its name servers cannot be asked."""

from scaleway.domain.v2beta1 import DomainV2Beta1API

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import sentence
from firstup.gates.cloud import Cloud
from firstup.scaleway.session import calling, connect


class DnsZone(Cloud):
    def dns_zone_status(self) -> Status:
        return calling(self._observe)()

    def _observe(self) -> Status:
        name, api = self.settings["zone"], connect(DomainV2Beta1API, self.settings["identity"])
        zones = api.list_dns_zones(domain="", dns_zones=[name]).dns_zones
        return _zone_status(name, str(zones[0].status), zones[0].message) if zones else _zone_status(name, None, None)


def _zone_status(zone: str, state: str | None, message: str | None) -> Status:
    seen = f"Scaleway reports the zone {zone} {state or 'missing'}"
    if state == "active":
        return Ready(seen)
    verdict = Failed if state in ("error", "locked") else Waiting
    return verdict(seen, sentence(message) if message else "", "See the zone in Scaleway's console.")
