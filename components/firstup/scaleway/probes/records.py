"""Writes and removes one DNS record through Scaleway's API. Its comment says which gate it belongs to."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus
from typing import cast

from scaleway.domain import v2beta1 as domain
from scaleway_core.api import ScalewayException

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.status import Ready, Status
from firstup.scaleway.session import calling, connect


class _Record:
    def __init__(self, job: Job) -> None:
        record = job.condition["record"]
        self._api, self._zone = connect(domain.DomainV2Beta1API, job.access["identity"]), record["zone"]
        self.wanted = domain.Record(
            id=cast(str, None),  # Scaleway chooses it.
            name=record["name"],
            type_=record["type"],
            data=record["data"],
            comment=record["comment"],
            ttl=int(job.condition["ttl"]),
            priority=0,
        )

    def listed(self) -> list[domain.Record]:
        wanted = self.wanted
        found = self._api.list_dns_zone_records_all(dns_zone=self._zone, name=wanted.name, type_=wanted.type_)
        return [one for one in found if (one.name, one.data, one.comment) == (wanted.name, wanted.data, wanted.comment)]

    def change(self, *changes: domain.RecordChange) -> None:
        if changes:
            self._api.update_dns_zone_records(
                dns_zone=self._zone, changes=list(changes), disallow_new_zone_creation=True
            )


@contextlib.contextmanager
def probe_write(job: Job) -> Iterator[Check]:
    def write() -> Status:
        record = _Record(job)
        if not (listed := record.listed()):
            record.change(domain.RecordChange(add=domain.RecordChangeAdd([record.wanted])))
        elif (live := listed[0]).ttl != record.wanted.ttl:
            record.change(
                domain.RecordChange(set_=domain.RecordChangeSet([replace(record.wanted, id=live.id)], live.id))
            )
        return Ready("Scaleway has the record")

    yield calling(write)


@contextlib.contextmanager
def probe_remove(job: Job) -> Iterator[Check]:
    def remove() -> Status:
        record = _Record(job)
        try:
            record.change(*(domain.RecordChange(delete=domain.RecordChangeDelete(one.id)) for one in record.listed()))
        except ScalewayException as error:
            if error.status_code != HTTPStatus.NOT_FOUND:
                raise
        return Ready("the record is gone")

    yield calling(remove)
