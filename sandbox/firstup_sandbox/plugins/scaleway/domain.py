"""DNS zones and records. A record's create returns as soon as the API lists it."""

from firstup_sandbox.plugins.provider import Call
from firstup_sandbox.plugins.scaleway.resource import Resource
from firstup_sandbox.plugins.scaleway.session import NotFoundError, bare
from firstup_sandbox.plugins.values import Properties, pick

_ZONES = "/domain/v2beta1/dns-zones"


class Zone(Resource):
    """Its id is its name."""

    types = ("scaleway:domain/zone:Zone", "scaleway:index/domainZone:DomainZone")
    plain = replaced_on = ("domain", "subdomain")
    computed = ("ns", "status")
    is_named = False

    def create(self, call: Call) -> tuple[str, Properties]:
        live = self.session.request("POST", _ZONES, self.body(call.inputs))
        return live["name"], call.inputs | self.describe(live, call)

    def get(self, resource_id: str) -> Properties:
        for zone in self.session.request("GET", _ZONES, dns_zones=resource_id)["dns_zones"]:
            return dict(zone)
        raise NotFoundError(f"no zone found with the name {resource_id}")

    def path(self, resource_id: str) -> str:
        return f"{_ZONES}/{resource_id}"


class Record(Resource):
    """Its id is `<zone>/<uuid>`."""

    types = ("scaleway:domain/record:Record", "scaleway:index/domainRecord:DomainRecord")
    place = "dnsZone"
    plain = ("ttl", "data")
    replaced_on = ("name", "type")
    computed = ("fqdn",)
    defaults = {"ttl": 3600, "name": ""}
    is_named = False
    minutes = 5

    def post(self, call: Call, place: str) -> Properties:
        """Like the real provider, it takes the ID of the first record whose value merely starts with its own."""
        self._change(place, {"add": {"records": [record := self._record(call)]}})
        query = {**pick(record, "name", "type"), "page_size": 1000}
        listed = self.session.request("GET", f"{_ZONES}/{place}/records", **query)["records"]
        return next(dict(each) for each in listed if _bare(each).lower().startswith(_bare(record).lower()))

    def change(self, call: Call) -> None:
        self._change(call.inputs["dnsZone"], {"set": {"id": bare(call.id), "records": [self._record(call)]}})

    def remove(self, call: Call) -> None:
        self.get(call.id)
        self._change(call.inputs["dnsZone"], {"delete": {"id": bare(call.id)}})

    def get(self, resource_id: str) -> Properties:
        zone = resource_id.partition("/")[0]
        for record in self.session.request("GET", f"{_ZONES}/{zone}/records", id=bare(resource_id))["records"]:
            return {**record, "data": _bare(record), "fqdn": f"{record['name']}.{zone}".lstrip(".")}
        raise NotFoundError(f"no record {resource_id}")

    def _record(self, call: Call) -> Properties:
        name = call.inputs["name"].removesuffix(".").removesuffix(call.inputs["dnsZone"]).strip(".@")
        return pick(call.inputs, "type", "data", "ttl", "priority") | {"name": name}

    def _change(self, zone: str, change: Properties) -> Properties:
        return self.session.request("PATCH", f"{_ZONES}/{zone}/records", {"changes": [change]})


def _bare(record: Properties) -> str:
    """The API lists a text in quotation marks, which the real provider takes off."""
    return str(record["data"].strip('"') if record["type"] == "TXT" else record["data"])
