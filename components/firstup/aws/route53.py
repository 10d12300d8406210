"""DNS records in Route 53."""

from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup.dns import txt
from firstup.dns.args import NEEDS_ZONE_ID, DnsZoneArgs
from firstup.dns.backend import Backend, Entered, Record
from firstup.dns.gates.name import Origin
from firstup.dns.names import canonical, is_within
from firstup.errors import ConfigError

# The provider's create and update return only then.
_ORIGIN = Origin(cloud_status="Route 53 reports the change INSYNC")


class Route53(Backend):
    def __init__(self, args: DnsZoneArgs, parent: pulumi.Resource) -> None:
        super().__init__(args, parent)
        key: Any = {"zone_id": args.zone_id} if args.zone_id else {"name": args.zone, "private_zone": args.private}
        zone = aws.route53.get_zone_output(**key, opts=pulumi.InvokeOptions(parent=parent))
        self._zone_id = pulumi.Output.all(zone, args.zone).apply(self._checked_id)
        self.private = zone.private_zone.apply(lambda private: bool(private) or args.private)
        if args.name_servers is None:
            # Those listed for a private zone are placeholders, which do not serve it.
            both = pulumi.Output.all(self.private, zone.name_servers)
            self.name_servers = both.apply(lambda known: [] if known[0] else sorted(known[1]))

    def enter(self, record: Record) -> Entered:
        alias = record.args.alias
        content: Any = {"records": record.values, "ttl": record.args.ttl}
        if record.args.type == "TXT" and record.values is not None:
            # The provider adds the outer quotation marks, and nothing else.
            content["records"] = record.values.apply(lambda values: [txt.for_route53(one)[1:-1] for one in values])
        if alias:
            known = pulumi.Output.all(self._zone_id, self.args.zone, alias.name, record.resource_name)
            zone_id = alias.zone_id or known.apply(lambda parts: _own_zone_id(*parts))
            # Health is not evaluated: a balancer's name must resolve before its first target is up.
            target = {"name": alias.name, "zone_id": zone_id, "evaluate_target_health": False}
            content = {"aliases": [target]}
        made = aws.route53.Record(
            record.resource_name,
            zone_id=self._zone_id,
            name=record.name,
            type=record.args.type,
            allow_overwrite=self.args.overwrite or None,
            **content,
            opts=child_of(self.parent),
        )
        return Entered([made], _ORIGIN)

    def _checked_id(self, known: list[Any]) -> str:
        found, stated = known
        if canonical(found.name) != stated:
            message = f"belongs to {canonical(found.name)}, not to {stated}. Correct it, or `zone`."
            raise ConfigError.at(f"{self.parent.pulumi_resource_name}.zone_id", message)
        return str(found.zone_id)


def _own_zone_id(zone_id: str, zone: str, target: str, where: str) -> str:
    if not is_within(target, zone):
        raise ConfigError.at(f"{where}.alias.zone_id", NEEDS_ZONE_ID)
    return zone_id
