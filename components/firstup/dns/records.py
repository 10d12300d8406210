"""The DNS records component."""

from typing import TYPE_CHECKING, Unpack

import pulumi

from firstup._support.clouds import cloud_part
from firstup.dns.args import DnsRecordArgs, DnsRecordsArgs, full_name
from firstup.dns.backend import Backend, Entered, Record
from firstup.dns.gates.name import NameGate
from firstup.dns.manual import Manual
from firstup.dns.values import resolved_values
from firstup.errors import ConfigError
from firstup.spec import known, parse

if TYPE_CHECKING:
    from firstup.dns.dicts import DnsRecordsArgsDict, DnsRecordsFields


class DnsRecords(pulumi.ComponentResource):
    """DNS records in one zone, each with a gate that waits until the zone's name servers return its values.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `DnsRecordsArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        **fields: Keys of `DnsRecordsArgs`, which override the same keys in `args`.

    Example:
        ```python
        dns = firstup.DnsRecords("shop", backend="route53", zone="example.com", records={"www": ["192.0.2.1"]})
        pulumi.export("host", dns.names["www"])
        ```
    """

    names: dict[str, pulumi.Output[str]]
    """Each record's full DNS name, by the record's key. A resource that uses one waits until that record is served."""
    gates: dict[str, NameGate]
    """Each record's gate, by the record's key."""
    ready: list[pulumi.Resource]
    """The gates of all records, to use in `depends_on`."""

    def __init__(
        self,
        name: str,
        args: "DnsRecordsArgs | DnsRecordsArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        **fields: "Unpack[DnsRecordsFields]",
    ) -> None:
        self._args = args = parse(DnsRecordsArgs, args, fields, where=name)
        backend: type[Backend] = Manual if args.backend == "manual" else cloud_part(args.backend)
        super().__init__("firstup:dns:Records", name, None, opts)
        self._backend: Backend = backend(args, self)
        self._records = {key: self._read(key, record) for key, record in args.records.items()}
        self._entered: dict[str, Entered] = {key: self._backend.enter(one) for key, one in self._records.items()}
        self.gates = {}
        for key, record in self._records.items():
            edges = pulumi.ResourceOptions(parent=self, depends_on=list(self._entered[key].resources))
            self.gates[key] = self._gate(key, record.resource_name, args.resolver, edges)
        self.ready = list(self.gates.values())
        self.names = {key: self.gates[key].guard(record.name) for key, record in self._records.items()}
        self.register_outputs({"names": self.names})

    def resolver_gate(self, name: str, key: str, opts: pulumi.ResourceOptions | None = None) -> NameGate:
        """Add a gate that waits until this machine's resolver returns the record `key`.

        The record's own gate does not wait for this one, so other hosts need not wait for this machine's cache.
        """
        edge = pulumi.ResourceOptions(depends_on=[self.gates[key]])
        return self._gate(key, name, True, pulumi.ResourceOptions.merge(opts, edge))

    def _read(self, key: str, record: DnsRecordArgs) -> Record:
        where = f"{self.pulumi_resource_name}.records.{key}"

        def whole(both: list[str]) -> str:
            try:
                return full_name(*both)
            except ValueError as error:
                raise ConfigError.at(f"{where}.name", str(error)) from None

        given, zone = key if record.name is None else record.name, self._args.zone
        return Record(
            resource_name=f"{self.pulumi_resource_name}-{key}",
            name=pulumi.Output.all(given, zone).apply(whole),
            plain_name=whole([given, zone]) if isinstance(given, str) and isinstance(zone, str) else known(given),
            values=None if record.values is None else resolved_values(record.type, record.values, where),
            args=record,
        )

    def _gate(self, key: str, name: str, resolver: bool, opts: pulumi.ResourceOptions) -> NameGate:
        record, entered, backend = self._records[key], self._entered[key], self._backend
        alias, is_proxied = record.args.alias, record.args.proxied
        return NameGate(
            name,
            host=record.name,
            type="A" if is_proxied else record.args.type,
            values=None if is_proxied else record.values,
            alias_of=alias.name if alias and not is_proxied else None,
            zone=self._args.zone,
            name_servers=backend.name_servers,
            private=backend.private,
            resolver=resolver,
            poll_resolver=self._args.poll_resolver,
            origin=entered.origin,
            timeout=self._args.timeout or backend.default_timeout,
            # A record that was deleted behind our back and made again is late again.
            triggers=[made.id for made in entered.resources if isinstance(made, pulumi.CustomResource | pulumi.Output)],
            opts=opts,
        )
