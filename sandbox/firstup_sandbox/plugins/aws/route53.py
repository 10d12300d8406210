"""Route 53 zones and records."""

import hashlib
import secrets
import threading

from firstup_sandbox.core.zones import canonical, is_within
from firstup_sandbox.plugins.aws.resource import Resource, tag_list
from firstup_sandbox.plugins.aws.session import Session
from firstup_sandbox.plugins.provider import Call, ProviderError
from firstup_sandbox.plugins.values import Properties

_ASSUMING = threading.Lock()


class Zone(Resource):
    type, service, named_by = "aws:route53/zone:Zone", "route53", "name"
    replaced_on = ("name", "delegationSetId")
    computed = ("arn", "zoneId", "nameServers", "primaryNameServer")

    def create(self) -> str:
        vpc = [{"VPCId": each["vpcId"], "VPCRegion": self.region} for each in self.inputs.get("vpcs", [])]
        private = {"VPC": vpc[0], "HostedZoneConfig": {"PrivateZone": True}} if vpc else {}
        reply = self.api.create_hosted_zone(Name=self.inputs["name"], CallerReference=secrets.token_hex(8), **private)
        return str(reply["HostedZone"]["Id"].rpartition("/")[2])

    def finish_create(self) -> None:
        self.retag(self.tags, [])

    def retag(self, added: dict[str, str], removed: list[str]) -> None:
        zone = {"ResourceType": "hostedzone", "ResourceId": self.id}
        if removed:
            self.api.change_tags_for_resource(**zone, RemoveTagKeys=removed)
        if added:
            self.api.change_tags_for_resource(**zone, AddTags=tag_list(added))

    def observe(self) -> Properties | None:
        try:
            reply = self.api.get_hosted_zone(Id=self.id)
        except self.api.exceptions.NoSuchHostedZone:
            return None
        servers = reply.get("DelegationSet", {}).get("NameServers") or ["ns-0.awsdns-00.com"]
        return {
            "arn": f"arn:{self.session.partition}:route53:::hostedzone/{self.id}",
            "zoneId": self.id,
            "zoneName": canonical(reply["HostedZone"]["Name"]),
            "nameServers": servers,
            "primaryNameServer": servers[0],
            "privateZone": reply["HostedZone"]["Config"]["PrivateZone"],
        }

    def delete(self) -> None:
        if self.inputs.get("forceDestroy"):
            for rrset in self.api.list_resource_record_sets(HostedZoneId=self.id)["ResourceRecordSets"]:
                if rrset["Type"] not in ("NS", "SOA"):
                    batch = {"Changes": [{"Action": "DELETE", "ResourceRecordSet": rrset}]}
                    self.api.change_resource_record_sets(HostedZoneId=self.id, ChangeBatch=batch)
        self.api.delete_hosted_zone(Id=self.id)


class Record(Resource):
    type, service = "aws:route53/record:Record", "route53"
    replaced_on = ("name", "zoneId", "type")
    computed = ("fqdn",)
    has_tags = False
    deletes_first = True
    minutes = (30, 30, 30)

    def create(self) -> str:
        self._change(("UPSERT" if self.inputs.get("allowOverwrite") else "CREATE", self._rrset(self.inputs)))
        return "_".join(self.inputs[key] for key in ("zoneId", "name", "type"))

    def update(self) -> None:
        old = [("DELETE", self._rrset(self.old))] if self.changed("setIdentifier") else []
        self._change(*old, ("CREATE" if old else "UPSERT", self._rrset(self.inputs)))

    def observe(self) -> Properties | None:
        if (found := self._live()) is None:
            return None
        live: Properties = {"fqdn": canonical(found["Name"])}
        if "AliasTarget" not in found and found["Type"] != "TXT":
            live |= {"ttl": found["TTL"], "records": [each["Value"] for each in found["ResourceRecords"]]}
        return live

    def delete(self) -> None:
        if found := self._live():
            self._change(("DELETE", found))

    def _live(self) -> Properties | None:
        zone = self.inputs["zoneId"]
        try:
            wanted = self._rrset(self.inputs)
        except self.api.exceptions.NoSuchHostedZone:
            return None
        listed = self.api.get_paginator("list_resource_record_sets").paginate(HostedZoneId=zone)
        for rrset in listed.search("ResourceRecordSets[]"):
            is_same = all(rrset.get(key) == wanted.get(key) for key in ("Type", "SetIdentifier"))
            if is_same and canonical(rrset["Name"]) == wanted["Name"]:
                return dict(rrset)
        return None

    def _rrset(self, given: Properties) -> Properties:
        zone, name = (
            canonical(self.api.get_hosted_zone(Id=given["zoneId"])["HostedZone"]["Name"]),
            canonical(given["name"]),
        )
        rrset = {"Name": name if is_within(name, zone) else f"{name}.{zone}".lstrip("."), "Type": given["type"]}
        rrset |= {"SetIdentifier": given["setIdentifier"]} if "setIdentifier" in given else {}
        for alias in given.get("aliases", []):
            health = alias.get("evaluateTargetHealth", False)
            return rrset | {
                "AliasTarget": {
                    "DNSName": alias["name"],
                    "HostedZoneId": alias["zoneId"],
                    "EvaluateTargetHealth": health,
                }
            }
        values = [f'"{value}"' if given["type"] == "TXT" else value for value in given.get("records", [])]
        return rrset | {"TTL": given.get("ttl"), "ResourceRecords": [{"Value": value} for value in values]}

    def _change(self, *changes: tuple[str, Properties]) -> None:
        batch = {"Changes": [{"Action": action, "ResourceRecordSet": rrset} for action, rrset in changes]}
        reply = self.api.change_resource_record_sets(HostedZoneId=self.inputs["zoneId"], ChangeBatch=batch)

        def pending() -> str | None:
            status = self.api.get_change(Id=reply["ChangeInfo"]["Id"])["ChangeInfo"]["Status"]
            return None if status == "INSYNC" else str(status)

        self.wait("INSYNC", pending)


def _fix_id(session: Session, name: str) -> None:
    """A zone that outlasts runs has the same ID in each, or state from an earlier one would replace its records."""
    from moto.route53.models import HostedZoneIdentifier
    from moto.utilities.id_generator import moto_id_manager

    stable = "Z" + hashlib.sha256(name.encode()).hexdigest()[:20].upper()
    moto_id_manager.set_custom_id(HostedZoneIdentifier(session.credentials.account, f"{name}.", None), stable)


def get_zone(session: Session, arguments: Properties) -> Properties:
    """A zone that a stack looks up by name was made before the run, so it is taken to exist."""
    zone_id, is_private = arguments.get("zoneId"), bool(arguments.get("privateZone"))
    if not zone_id:
        name = canonical(arguments["name"])
        with _ASSUMING:
            listed = session.client("route53").get_paginator("list_hosted_zones").paginate().search("HostedZones[]")
            same = (
                zone
                for zone in listed
                if (canonical(zone["Name"]), zone["Config"]["PrivateZone"]) == (name, is_private)
            )
            if (zone_id := next((zone["Id"].rpartition("/")[2] for zone in same), None)) is None:
                inputs = {"name": name, "vpcs": [{"vpcId": arguments.get("vpcId", "vpc-assumed")}] * is_private}
                _fix_id(session, name)
                zone_id = Zone(session, Call("", inputs=inputs), 0).create()
                session.launch.world.journal.record(f"route53/{name}", "assumed")
    if (found := Zone(session, Call("", zone_id), 0).read_live()) is None:
        raise ProviderError(f"no matching Route 53 Hosted Zone found: {zone_id}")
    return {**found, "id": zone_id, "name": found["zoneName"]}
