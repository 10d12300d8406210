"""The API's name, and the gates on it."""

import functools
from collections.abc import Sequence
from typing import Any

import pulumi

from firstup._pulumi.edges import child_of
from firstup.dns.gates.name import NameGate, Origin
from firstup.dns.records import DnsRecords
from firstup.kubeadm.args import KubeadmClusterArgs
from firstup.kubeadm.machines import Machines

_RECORD = "endpoint"


class Endpoint:
    host: pulumi.Input[str]
    url: pulumi.Output[str]
    served: list[pulumi.Resource]
    """After these the name's own servers give it. No resolver has been asked."""
    leads_to: Sequence[pulumi.Input[str]]
    """The addresses or the name that it must resolve to. Empty where firstup cannot know."""

    def __init__(self, name: str, args: KubeadmClusterArgs, machines: Machines, parent: pulumi.Resource) -> None:
        self._name, self._parent, self._timeout = name, parent, args.gate_timeout
        self._records: DnsRecords | None = None
        self._args = endpoint = args.endpoint
        host = machines.own_name if endpoint.name is None else endpoint.name
        assert host is not None
        self.host, self.served = host, list(machines.wiring)
        self.url = pulumi.Output.concat("https://", host, f":{endpoint.port}")
        self.leads_to = endpoint.addresses or (machines.targets if endpoint.dns else [])
        if dns := endpoint.dns:
            zone: Any = {key: getattr(dns, key) for key in dns.model_fields_set}
            zone |= {"private": True} if endpoint.private else {}
            content = {"values": endpoint.addresses} if endpoint.addresses else machines.record
            records: dict[str, Any] = {_RECORD: {"name": host, **content}}
            # A renamed record is deleted first, so the guard must have spoken by then.
            opts = pulumi.ResourceOptions(
                parent=parent, transformations=[functools.partial(_after, machines.guard.gate)]
            )
            self._records = DnsRecords(name, zone, opts, records=records)
            self.served += self._records.ready
        elif endpoint.name is not None and endpoint.is_in_public_dns:
            opts = child_of(parent, *self.served)
            self.served.append(
                NameGate(f"{name}-name", host=host, values=endpoint.addresses, timeout=self._timeout, opts=opts)
            )

    def resolver_gates(self, first: pulumi.Resource) -> list[pulumi.Resource]:
        """For this machine's own first call. The hosts do not wait for it. `first` has resolved the name by then."""
        name, opts = f"{self._name}-resolver", child_of(self._parent, *self.served, first)
        if self._records:
            return [self._records.resolver_gate(name, _RECORD, opts)]
        if not self._args.is_in_public_dns:
            # Only a resolver has it, or /etc/hosts, and the API's gate asks those.
            return []
        origin, values = Origin(cloud_status="the first controller resolves the name"), self._args.addresses
        return [
            NameGate(
                name, host=self.host, values=values, resolver=True, origin=origin, timeout=self._timeout, opts=opts
            )
        ]


def _after(first: pulumi.Resource, args: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult:
    """A component's `depends_on` does not reach its children."""
    opts = pulumi.ResourceOptions.merge(args.opts, pulumi.ResourceOptions(depends_on=[first]))
    return pulumi.ResourceTransformationResult(args.props, opts)
