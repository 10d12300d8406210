"""What the bootstrap needs from a source of hosts, and the source that is a list of addresses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi

from firstup.gates.guard import DataLossGuard
from firstup.kubeadm.args import CONTROLLERS, KubeadmClusterArgs
from firstup.kubeadm.fixed_keys import guard_of
from firstup.ssh.login import Login


@dataclass(frozen=True)
class Machine:
    identity: pulumi.Input[str]
    """Changes when the host is another one."""
    node_name: pulumi.Input[str]
    address: pulumi.Input[str]
    ssh: Mapping[str, Any]
    provider_id: pulumi.Input[str] | None = None
    """By which the cloud's add-ons find a Node's instance."""


@dataclass(kw_only=True)
class Machines:
    by_name: Mapping[str, Machine]
    login: Login
    guard: DataLossGuard
    record: Mapping[str, Any]
    """What the endpoint's name must lead to, as the fields of a DNS record."""
    targets: Sequence[pulumi.Input[str]]
    """The addresses, or the name, at which a host may find that record to end."""
    own_name: pulumi.Output[str] | None = None
    """The balancer's."""
    wiring: Sequence[pulumi.Resource] = ()
    """What must exist before a call to the endpoint can arrive."""
    outputs: Mapping[str, Any] = field(default_factory=dict)

    def await_traffic(self, first: pulumi.Resource) -> list[pulumi.Resource]:
        """What shows that the endpoint leads to a working controller, once `first` has made one."""
        return [first]

    def refuse_skipped_edits(self, nodes: Sequence[pulumi.Resource]) -> None:
        """Edits that would reach no running host. `nodes` are the hosts' steps."""


def existing_machines(name: str, args: KubeadmClusterArgs, parent: pulumi.Resource) -> Machines:
    login = Login(args.ssh, args.ssh.private_key, args.gate_timeout)
    if jump := args.ssh.jump:
        login.go_through(name, jump, jump.address, parent)
    by_name = {
        key: Machine(
            host.address,
            key,
            host.address,
            {"address": host.public_address or host.address, "port": host.port, "hostKey": host.host_key},
        )
        for pool in args.pools.values()
        for key, host in (pool.hosts or {}).items()
    }
    addresses = [by_name[key].ssh["address"] for key in args.host_names(CONTROLLERS)]
    # An internal view of the zone may give the hosts each other's private addresses.
    private = [host.address for host in (args.controllers.hosts or {}).values() if host.public_address]
    guard = guard_of(name, args, parent, {})
    return Machines(
        by_name=by_name, login=login, guard=guard, record={"values": addresses}, targets=addresses + private
    )
