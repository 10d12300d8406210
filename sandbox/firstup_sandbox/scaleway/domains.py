"""Domains and DNS. The API lists a record at once, and the name servers have it later."""

import re
import threading
import uuid
from dataclasses import dataclass, field

from firstup_sandbox.core import delays, zones
from firstup_sandbox.core.zones import Key, RecordSet, Zone, canonical
from firstup_sandbox.dns.changes import propagate_difference
from firstup_sandbox.dns.records import cname_conflict, record_set
from firstup_sandbox.scaleway.model import ApiObject, Call, Json, ScalewayError, invalid, under

NEGATIVE_TTL = 900  # Scaleway's own is not documented, so this is the worst that has been reported anywhere.


@dataclass(kw_only=True, eq=False)
class DnsZone(ApiObject):
    served: Zone
    records: list[Json] = field(default_factory=list)
    changes: list[threading.Event] = field(default_factory=list)

    def shown(self) -> Json:
        return {**self.data, "status": "active" if all(change.is_set() for change in self.changes) else "pending"}


def create_zone(call: Call) -> Json:
    name = canonical(f"{call.given.get('subdomain', '')}.{call['domain']}".lstrip("."))
    if call.all("dns_zone", name=name):
        raise ScalewayError(409, "conflict", f"the zone {name} exists already")
    return _add_zone(call, name, call["domain"]).shown()


def list_zones(call: Call) -> Json:
    name = call.given.get("dns_zones") or call.given.get("dns_zone") or None
    found = call.all("dns_zone", name=name, domain=call.given.get("domain") or None)
    return call.page("dns_zones", [zone.shown() for zone in found])


def delete_zone(call: Call) -> Json:
    zone = _zone(call)
    call.world.names.drop_zone(zone.served)
    del call.api_objects[zone.id]
    return {}


def list_records(call: Call) -> Json:
    wanted = {key: value for key, value in call.pick("id", "name", "type").items() if value not in ("", "unknown")}
    return call.page("records", [record for record in _zone(call).records if _matches(record, wanted)])


def list_name_servers(call: Call) -> Json:
    return {"ns": [{"name": server, "ip": []} for server in _zone(call).served.servers]}


def change_records(call: Call) -> Json:
    name = canonical(call.path["name"])
    if not (call.all("dns_zone", name=name) or call.given.get("disallow_new_zone_creation")):
        _add_zone(call, name, name)
    zone = _zone(call)
    records, added = list(zone.records), list[Json]()
    for action, change in (item for each in call["changes"] for item in each.items()):
        if action != "add":
            wanted = {"id": change["id"]} if change.get("id") else change.get("id_fields", {})
            records = [record for record in records if not _matches(record, wanted)]
        kept_id = {"id": change["id"]} if change.get("id") and len(change.get("records", [])) == 1 else {}
        new = [
            {"ttl": 3600, "name": "", **_as_listed(each), "id": str(uuid.uuid4()), **kept_id}
            for each in change.get("records", [])
        ]
        records, added = records + new, added + new
    served = _served(records, name)
    zone.records = records
    zone.changes.append(propagate_difference(call.world, zone.served, served, delays.SCALEWAY_DNS_CHANGE))
    return {"records": records if call.given.get("return_all_records") else added}


def _add_zone(call: Call, name: str, domain: str) -> DnsZone:
    servers = list(zones.SCALEWAY)
    data = {"name": name, "domain": domain, "subdomain": name.removesuffix(domain).rstrip(".")}
    data |= {"ns": servers, "ns_default": servers, "ns_master": []}  # type: ignore[dict-item]
    served = call.world.names.add_zone(name, negative_ttl=NEGATIVE_TTL, servers=zones.SCALEWAY)
    return call.store(call.make(DnsZone, "dns_zone", f"scaleway/dns/{name}", data, served=served))


def _zone(call: Call) -> DnsZone:
    name = canonical(call.path["name"])
    found: DnsZone = next(iter(call.all("dns_zone", name=name)), None) or call.find("dns_zone", name)
    return found


def _as_listed(record: Json) -> Json:
    is_bare_text = record["type"].upper() == "TXT" and not record["data"].startswith('"')
    return {**record, "data": f'"{record["data"]}"'} if is_bare_text else record


def _matches(record: Json, wanted: Json) -> bool:
    return all(str(record.get(key)).lower() == str(value).lower() for key, value in wanted.items() if value is not None)


def _served(records: list[Json], zone: str) -> dict[Key, RecordSet]:
    grouped: dict[Key, list[Json]] = {}
    for record in records:
        grouped.setdefault((canonical(f"{record['name']}.{zone}".lstrip(".")), record["type"].upper()), []).append(
            record
        )
    if name := cname_conflict([*grouped, (zone, "NS")]):
        raise invalid(f"{name} cannot have a CNAME beside another record")
    try:
        return {
            key: record_set(key[1], [_value(record, zone) for record in same], same[0]["ttl"])
            for key, same in grouped.items()
        }
    except ValueError as error:
        raise invalid(str(error)) from None


def _value(record: Json, zone: str) -> str:
    data, kind = str(record["data"]), record["type"].upper()
    if kind == "TXT" and (whole := re.fullmatch(r'"([^"\\]+)"', data)):
        return " ".join(f'"{string}"' for string in re.findall(r".{1,255}", whole[1]))
    if kind in ("ALIAS", "CNAME", "MX") and not data.endswith("."):
        data = f"{data}.{zone}."  # A name without its final dot is relative.
    return f"{record.get('priority', 0)} {data}" if kind == "MX" and " " not in data else data


ROUTES = under(
    "/domain/v2beta1",
    {
        "GET /dns-zones": list_zones,
        "POST /dns-zones": create_zone,
        "DELETE /dns-zones/{name}": delete_zone,
        "GET /dns-zones/{name}/records": list_records,
        "PATCH /dns-zones/{name}/records": change_records,
        "GET /dns-zones/{name}/nameservers": list_name_servers,
    },
)
