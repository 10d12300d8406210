"""DNS records in Scaleway's Domains and DNS, where each value is a record of its own."""

import functools
import hashlib
from typing import Any

import pulumi
import pulumiverse_scaleway as scw

from firstup._pulumi.edges import child_of
from firstup.dns.args import DnsZoneArgs
from firstup.dns.backend import Backend, Entered, Record
from firstup.dns.gates.name import Origin
from firstup.dns.names import relative
from firstup.dns.values import read_values, resolved_values
from firstup.gates.resource import Gate
from firstup.scaleway.gates.record import RecordStep
from firstup.scaleway.gates.values import OF_AN_OUTPUT, ValuesGuard
from firstup.scaleway.identity import identity_of


class ScalewayDns(Backend):
    def __init__(self, args: DnsZoneArgs, parent: pulumi.Resource) -> None:
        super().__init__(args, parent)
        access = {"scalewayDns": {"identity": identity_of(parent), "zone": args.zone}}
        self._origin = Origin("Scaleway lists the record, in a zone that is active", access, old_values_linger=True)
        self._aliases: dict[str, pulumi.Resource] = {}

    def enter(self, record: Record) -> Entered:
        args, name = record.args, record.resource_name
        if args.alias:
            # One ALIAS serves both A and AAAA.
            key = record.plain_name or name
            if key not in self._aliases:
                self._aliases[key] = self._record(name, record, "ALIAS", pulumi.Output.concat(args.alias.name, "."))
            return Entered([self._aliases[key]], self._origin)
        if args.type == "CNAME":
            target = pulumi.Output.from_input(record.values or []).apply(lambda targets: f"{targets[0]}.")
            return Entered([self._record(name, record, "CNAME", target)], self._origin)
        return Entered(self._texts(record) if args.type == "TXT" else self._addresses(record), self._origin)

    def _texts(self, record: Record) -> list[pulumi.Resource]:
        """Gates write them all: the provider could take the ID of someone else's value that starts with its own."""
        name, made = record.resource_name, []
        for index, value in enumerate(read_values("TXT", record.args.values)):
            key = hashlib.sha256(value.encode()).hexdigest()[:8] if isinstance(value, str) else index
            made.append(self._direct(f"{name}-{key}-text", record, resolved_values("TXT", [value], name)[0]))
        return made

    def _addresses(self, record: Record) -> list[pulumi.Output[pulumi.Resource]]:
        """Each is the provider's record, or a gate where the provider could mistake it for an older one."""
        args, name = record.args, record.resource_name
        # Named by value where it is plain, so that dropping one address leaves the others' records alone.
        data = {
            value if isinstance(value, str) else f"{OF_AN_OUTPUT}{index}": resolved_values(args.type, [value], name)[0]
            for index, value in enumerate(read_values(args.type, args.values))
        }
        condition = {"values": sorted(data)}
        writers = Gate(f"{name}-values", kind=ValuesGuard, condition=condition, opts=child_of(self.parent))
        # What a gate's check returns is known in a preview.
        direct = vars(writers)["condition"].apply(lambda checked: checked.get("direct", ()))
        made: dict[str, pulumi.Output[pulumi.Resource]] = {}

        def starts_of(key: str, known: dict[str, str]) -> list[Any]:
            return [made[other] for other, text in known.items() if text != known[key] and known[key].startswith(text)]

        def make(key: str, is_direct: bool) -> pulumi.Resource:
            own = f"{name}-{key.removeprefix(OF_AN_OUTPUT).replace(':', '-')}"
            if is_direct:
                return self._direct(f"{own}-record", record, data[key])
            # 192.0.2.1 gets its own ID only while 192.0.2.11 does not exist yet.
            earlier = pulumi.Output.all(**data).apply(functools.partial(starts_of, key))
            return self._record(own, record, args.type, data[key], earlier)

        made |= {key: direct.apply(lambda keys, key=key: make(key, key in keys)) for key in data}
        return list(made.values())

    def _direct(self, name: str, record: Record, data: pulumi.Output[str]) -> pulumi.Resource:
        entry = {"zone": self.args.zone, "name": self._relative(record), "type": record.args.type, "data": data}
        return Gate(
            name,
            kind=RecordStep,
            condition={"record": {**entry, "comment": f"firstup {name}"}, "ttl": record.args.ttl},
            access={"identity": identity_of(self.parent)},
            opts=child_of(self.parent),
        )

    def _relative(self, record: Record) -> pulumi.Output[str]:
        return pulumi.Output.all(record.name, self.args.zone).apply(lambda both: relative(*both))

    def _record(
        self, name: str, record: Record, kind: str, data: pulumi.Input[str], earlier: Any = None
    ) -> pulumi.Resource:
        return scw.domain.Record(
            name,
            dns_zone=self.args.zone,
            name=self._relative(record),
            type=kind,
            data=data,
            ttl=record.args.ttl,
            project_id=self.args.project_id,
            # A name cannot hold its old CNAME or ALIAS beside the new one.
            opts=pulumi.ResourceOptions(parent=self.parent, depends_on=earlier, delete_before_replace=True),
        )
