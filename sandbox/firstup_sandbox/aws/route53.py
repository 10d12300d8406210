"""Route 53: moto keeps the records, and each change then takes its time to reach the zone's servers."""

import re
import secrets
import threading
from collections.abc import Iterable
from typing import Any

import xmltodict
from moto.route53.models import route53_backends
from werkzeug import Request, Response

from firstup_sandbox.aws.calls import AwsError, Scope
from firstup_sandbox.aws.emulated import Emulated
from firstup_sandbox.core import delays, zones
from firstup_sandbox.core.world import World
from firstup_sandbox.core.zones import Key, RecordSet, Zone, canonical
from firstup_sandbox.dns.changes import propagate_difference
from firstup_sandbox.dns.records import cname_conflict, record_set

_NEGATIVE_TTL = 900
_LONGEST_VALUE = 4000
_QUOTED_STRINGS = re.compile(r'("([^"\\]|\\.)*" *)+')
_ESCAPE = re.compile(r"\\(?:(\d{3})|.)")
_CHANGE_RECORDS = re.compile(r"/hostedzone/(\w+)/rrset/?$")
_CHANGE_INFO = re.compile(r"<ChangeInfo>.*</ChangeInfo>", re.DOTALL)
_CHANGE_ID, _STATUS = re.compile(r"<Id>[^<]*</Id>"), re.compile(r"<Status>\w+</Status>")


class Route53:
    def __init__(self, world: World, emulated: Emulated) -> None:
        self._world, self._emulated = world, emulated
        self._zones: dict[tuple[str, str], Zone] = {}
        self._changes: dict[str, threading.Event] = {}
        self._lock = threading.Lock()

    def answer(self, scope: Scope, request: Request) -> Response:
        hosted = route53_backends[scope.account][scope.partition].zones
        changing = _CHANGE_RECORDS.search(request.path) if request.method == "POST" else None
        with self._lock:
            if changing and changing[1] in hosted:
                _validate(request, hosted[changing[1]])
            response = self._emulated.answer("route53", scope, request)
            if request.method != "GET":
                self._follow_zones(scope.account, hosted)
            change = request.path.rpartition("/change/")[2]
            if changing and response.status_code == 200:
                change, zone = f"C{secrets.token_hex(10).upper()}", self._zones[scope.account, changing[1]]
                records = _served(hosted[changing[1]].rrsets, zone.name)
                self._changes[change] = propagate_difference(self._world, zone, records, delays.ROUTE53_CHANGE)
        if change in self._changes:
            response.set_data(_with_status(response.get_data(as_text=True), change, self._changes[change].is_set()))
        return response

    def _follow_zones(self, account: str, hosted: dict[str, Any]) -> None:
        for key in [key for key in self._zones if key[0] == account and key[1] not in hosted]:
            self._world.names.drop_zone(self._zones.pop(key))
        for zone_id, zone in hosted.items():
            if (account, zone_id) not in self._zones:
                # This machine is outside every VPC, so nothing here serves a private zone.
                self._zones[account, zone_id] = (
                    Zone(canonical(zone.name), zones.AWS, _NEGATIVE_TTL)
                    if zone.private_zone
                    else self._world.names.add_zone(zone.name, negative_ttl=_NEGATIVE_TTL)
                )


def _validate(request: Request, hosted: Any) -> None:
    """What Route 53 refuses and moto does not."""
    batch = xmltodict.parse(request.get_data(), force_list=("Change", "ResourceRecord"))
    taken = {(canonical(each.name), each.type, each.set_identifier) for each in hosted.rrsets}
    for change in batch["ChangeResourceRecordSetsRequest"]["ChangeBatch"]["Changes"]["Change"]:
        given = change["ResourceRecordSet"]
        key = canonical(given["Name"]), given["Type"], given.get("SetIdentifier")
        if change["Action"] == "DELETE":
            taken.discard(key)
            continue
        if change["Action"] == "CREATE" and key in taken:
            raise _invalid(
                f"Tried to create resource record set [name='{key[0]}.', type='{key[1]}'] but it already exists"
            )
        taken.add(key)
        try:
            if "AliasTarget" not in given:
                values = [each["Value"] for each in (given.get("ResourceRecords") or {}).get("ResourceRecord", [])]
                _record_set(key[1], values, 0)
        except ValueError as error:
            raise _invalid(str(error)) from None
    if name := cname_conflict(key[:2] for key in taken):
        raise _invalid(f"RRSet of type CNAME with DNS name {name}. conflicts with other records with the same name")


def _record_set(kind: str, values: list[str], ttl: int) -> RecordSet:
    if any(len(value) > _LONGEST_VALUE for value in values):
        raise ValueError(f"Member must have length less than or equal to {_LONGEST_VALUE}")
    if kind == "TXT":
        if not all(_QUOTED_STRINGS.fullmatch(value) for value in values):
            raise ValueError("InvalidCharacterString (Value should be enclosed in quotation marks)")
        # Route 53 reads the code of a byte in octal, where a zone file has it in decimal.
        values = [_ESCAPE.sub(lambda one: f"\\{int(one[1], 8):03d}" if one[1] else one[0], each) for each in values]
    return record_set(kind, values, ttl)


def _served(rrsets: Iterable[Any], apex: str) -> dict[Key, RecordSet]:
    return {
        key: record_set("ALIAS", [canonical(each.alias_target["DNSName"]).removeprefix("dualstack.")], 60)
        if each.alias_target
        else _record_set(each.type, each.records, int(each.ttl or 0))
        for each in rrsets
        if (key := (canonical(each.name), each.type)) not in ((apex, "NS"), (apex, "SOA"))
    }


def _with_status(reply: str, change: str, is_in_sync: bool) -> str:
    def replace_status(info: re.Match[str]) -> str:
        status = f"<Status>{'INSYNC' if is_in_sync else 'PENDING'}</Status>"
        return _STATUS.sub(status, _CHANGE_ID.sub(f"<Id>/change/{change}</Id>", info[0]))

    return _CHANGE_INFO.sub(replace_status, reply)


def _invalid(message: str) -> AwsError:
    return AwsError(400, "InvalidChangeBatch", message)
