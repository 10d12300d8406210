"""Writes and removes one DNS record through Scaleway's API. Its comment says which gate it belongs to."""

from dataclasses import replace
from http import HTTPStatus
from typing import cast

from scaleway.domain import v2beta1 as domain
from scaleway_core.api import ScalewayException

from firstup._support.status import Ready, Status
from firstup.gates.base import Cleanup, Step
from firstup.gates.loop import CLOUD_API
from firstup.scaleway.session import calling, connect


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
        kind, no_id = cast(domain.RecordType, self.record["type"]), cast(str, None)  # Scaleway chooses the ID.
        wanted = domain.Record(id=no_id, name=name, type_=kind, data=data, comment=comment, ttl=self.ttl, priority=0)
        if not (listed := self._listed()):
            self._change(domain.RecordChange(add=domain.RecordChangeAdd([wanted])))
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
        return [one for one in found if (one.name, one.data, one.comment) == (own["name"], own["data"], own["comment"])]

    def _change(self, *changes: domain.RecordChange) -> None:
        if changes:
            self._api().update_dns_zone_records(
                dns_zone=self.record["zone"], changes=list(changes), disallow_new_zone_creation=True
            )

    def _api(self) -> domain.DomainV2Beta1API:
        return connect(domain.DomainV2Beta1API, self.gate.access["identity"])
