"""Records that a person enters. The name gate shows them for as long as they are not served."""

from datetime import timedelta
from typing import Any

import pulumi

from firstup._pulumi.edges import child_of
from firstup.dns.backend import Backend, Entered, Record
from firstup.dns.gates.manual_records import ManualRecordsCleanup
from firstup.dns.gates.name import Origin
from firstup.gates.resource import Gate


class Manual(Backend):
    default_timeout = timedelta(hours=1)

    def enter(self, record: Record) -> Entered:
        alias = record.args.alias
        kind, values = ("ALIAS", [alias.name]) if alias else (record.args.type, record.values)

        def zone_file_lines(known: dict[str, Any]) -> list[str]:
            end = "." if kind in ("ALIAS", "CNAME") else ""
            return [f"{known['name']}. {int(known['ttl'])} IN {kind} {value}{end}" for value in known["values"]]

        lines = pulumi.Output.all(name=record.name, ttl=record.args.ttl, values=values).apply(zone_file_lines)
        reminder = Gate(
            f"{record.resource_name}-by-hand",
            kind=ManualRecordsCleanup,
            condition={"cluster": "dns", "holds": lines.apply(lambda known: [_without_ttl(line) for line in known])},
            opts=child_of(self.parent),
        )
        return Entered([reminder], Origin(manual_records=lines))


def _without_ttl(line: str) -> str:
    name, _, _, rest = line.split(" ", 3)
    return f"{name} {rest}"
