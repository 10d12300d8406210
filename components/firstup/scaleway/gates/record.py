"""Writes and removes one DNS record through Scaleway's API. Its comment says which gate it belongs to."""

from dataclasses import replace
from http import HTTPStatus
from typing import cast

from scaleway.domain import v2beta1 as domain
from scaleway_core.api import ScalewayException

from firstup._support.status import Ready, Status
from firstup.dns import txt
from firstup.gates.base import Cleanup, Step
from firstup.gates.loop import CLOUD_API
from firstup.scaleway.session import calling, connect

_NO_SUCH_ZONE = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class RecordStep(Step, Cleanup):
    pace = CLOUD_API
    replaced_by = "record"
    does = "writes the DNS record"

    record: dict[str, str]
    ttl: int

    def run(self) -> Status:
        return calling(self._write)()

    def clean_up(self) -> Status:
        return calling(self._remove)()

    def _write(self) -> Status:
        name, data, comment = (self.record[key] for key in ("name", "data", "comment"))
        data = _as_sent(data) if self.record["type"] == "TXT" else data
        kind, no_id = cast(domain.RecordType, self.record["type"]), cast(str, None)  # Scaleway chooses the ID.
        wanted = domain.Record(id=no_id, name=name, type_=kind, data=data, comment=comment, ttl=self.ttl, priority=0)
        try:
            listed = self._listed()
        except ScalewayException as error:
            if error.status_code not in _NO_SUCH_ZONE:
                raise
            listed = []
        if not listed:
            # As with the provider, the first record of a subdomain's zone creates that zone.
            self._change(domain.RecordChange(add=domain.RecordChangeAdd([wanted])), may_create_zone=True)
        elif (live := listed[0]).ttl != self.ttl:
            self._change(domain.RecordChange(set_=domain.RecordChangeSet([replace(wanted, id=live.id)], live.id)))
        return Ready("Scaleway has the record")

    def _remove(self) -> Status:
        try:
            self._change(*(domain.RecordChange(delete=domain.RecordChangeDelete(one.id)) for one in self._listed()))
        except ScalewayException as error:
            if error.status_code != HTTPStatus.NOT_FOUND:
                raise
        return Ready("the record is gone")

    def _listed(self) -> list[domain.Record]:
        own = self.record
        found = self._api().list_dns_zone_records_all(dns_zone=own["zone"], name=own["name"], type_=own["type"])
        ours = (one for one in found if (one.name, one.comment) == (own["name"], own["comment"]))
        # Scaleway lists a text in quotation marks, however it was given.
        return [one for one in ours if (txt.canonical(one.data) if own["type"] == "TXT" else one.data) == own["data"]]

    def _change(self, *changes: domain.RecordChange, may_create_zone: bool = False) -> None:
        if changes:
            self._api().update_dns_zone_records(
                dns_zone=self.record["zone"], changes=list(changes), disallow_new_zone_creation=not may_create_zone
            )

    def _api(self) -> domain.DomainV2Beta1API:
        return connect(domain.DomainV2Beta1API, self.gate.access["identity"])


def _as_sent(value: str) -> str:
    """Bare and whole, as Scaleway's own examples give a DKIM key, unless only quotation marks can keep it intact."""
    text = txt.content_of(value).decode(errors="replace")
    return text if text and text == text.strip() and "\\" not in value else value
