"""The API's name, and the gates on it."""

import functools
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
    served: list[pulumi.Resource]
    """After these the name's own servers give it. No resolver has been asked."""

    def __init__(self, name: str, args: KubeadmClusterArgs, machines: Machines, parent: pulumi.Resource) -> None:
        self._name, self._parent, self._timeout = name, parent, args.gate_timeout
        self._records: DnsRecords | None = None
        own, dns = args.endpoint.name, args.endpoint.dns
        host = machines.own_name if own is None else own
        assert host is not None
        self.host, self.served = host, list(machines.wiring)
        if dns:
            zone: Any = {key: getattr(dns, key) for key in dns.model_fields_set}
            records: dict[str, Any] = {_RECORD: {"name": host, **machines.record}}
            # A renamed record is deleted first, so the guard must have spoken by then.
            opts = pulumi.ResourceOptions(
                parent=parent, transformations=[functools.partial(_after, machines.guard.gate)]
            )
            self._records = DnsRecords(name, zone, opts, records=records)
            self.served += self._records.ready
        elif own is not None:
            self.served.append(
                NameGate(f"{name}-name", host=host, timeout=self._timeout, opts=child_of(parent, *self.served))
            )

    def resolver_gate(self, first: pulumi.Resource) -> NameGate:
        """For this machine's own first call. The hosts do not wait for it. `first` has resolved the name by then."""
        name, opts = f"{self._name}-resolver", child_of(self._parent, *self.served, first)
        if self._records:
            return self._records.resolver_gate(name, _RECORD, opts)
        origin = Origin(cloud_status="the first controller resolves the name")
        return NameGate(name, host=self.host, resolver=True, origin=origin, timeout=self._timeout, opts=opts)


def _after(first: pulumi.Resource, args: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult:
    """A component's `depends_on` does not reach its children."""
    opts = pulumi.ResourceOptions.merge(args.opts, pulumi.ResourceOptions(depends_on=[first]))
    return pulumi.ResourceTransformationResult(args.props, opts)
