"""A private network, new or existing, and its way out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import pulumi
import pulumiverse_scaleway as scw

from firstup._pulumi.edges import child_of
from firstup.gates.guard import DataLossGuard
from firstup.gates.resource import Gate
from firstup.scaleway.fixed_keys import NETWORK_LOSS, network_keys, place_keys
from firstup.scaleway.gates.empty_network import EmptyNetworkCleanup
from firstup.scaleway.identity import identity_of, zone_in
from firstup.scaleway.network_args import ScalewayGatewayArgs, ScalewayNetworkArgs
from firstup.scaleway.values import is_unlisted_zone
from firstup.spec import known, parse

if TYPE_CHECKING:
    from firstup.scaleway.dicts import ScalewayNetworkArgsDict

_GATEWAY_TYPES = ("VPC-GW-S", "VPC-GW-M", "VPC-GW-L", "VPC-GW-XL")
_ZONES_WITHOUT_GATEWAYS = ("fr-par-3",)


class ScalewayNetwork(pulumi.ComponentResource):
    """A Scaleway Private Network, new or existing, with an optional Public Gateway.

    The network's ID does not depend on the gateway, so that a control plane can start while the gateway is created.
    Nodes without a public address must wait for `egress`.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `ScalewayNetworkArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        region: The network's region. The default is the Scaleway provider's region.
        project_id: The network's project. The default is the Scaleway provider's project.
        tags: Scaleway tags for the network's resources.
        in_cluster: Set only by a cluster that creates its own network. Keys that cannot change later then stay free to
            change until that cluster exists.
        wait_until_empty: Whether a destroy waits until nothing is attached to a new network before deleting it. Set it
            if a cluster on the network has `delete_additional_resources`.
        **fields: Keys of `ScalewayNetworkArgs`, which override the same keys in `args`.

    Example:
        ```python
        network = firstup.ScalewayNetwork("shared", gateway=True)
        firstup.KapsuleCluster("shop", version="1.36", network=network, node_pools={"system": {"private": True}})
        ```
    """

    args: ScalewayNetworkArgs
    """The network's validated settings."""
    private_network_id: pulumi.Output[str]
    """The Private Network's ID."""
    egress: list[pulumi.Resource]
    """The resources that private nodes need to reach the internet."""
    gateway_address: pulumi.Output[str] | None
    """The public address from which private nodes connect, or None if this component created no gateway."""
    guard: DataLossGuard
    """Internal: refuses the edits that would replace the network."""

    def __init__(
        self,
        name: str,
        args: "ScalewayNetworkArgs | ScalewayNetworkArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        region: pulumi.Input[str] | None = None,
        project_id: pulumi.Input[str] | None = None,
        tags: pulumi.Input[Sequence[pulumi.Input[str]]] | None = None,
        in_cluster: bool = False,
        wait_until_empty: bool = False,
        **fields: "Unpack[ScalewayNetworkArgsDict]",
    ) -> None:
        self.args = args = parse(ScalewayNetworkArgs, args, fields, where=name)
        super().__init__("firstup:scaleway:Network", name, None, opts)
        self._common: Any = {"project_id": project_id, "tags": tags}
        self.egress, self.gateway_address = [], None
        keys = {f"network.{key}" if in_cluster else key: fixed for key, fixed in network_keys(args).items()}
        keys |= place_keys(self, region, project_id) if args.private_network_id is None else {}
        self.guard = DataLossGuard(name, self, keys, part="network", loss=NETWORK_LOSS)
        if args.private_network_id is None:
            network = scw.network.PrivateNetwork(
                name,
                ipv4_subnet=None if args.cidr is None else {"subnet": args.cidr},
                vpc_id=args.vpc_id,
                region=region,
                **self._common,
                opts=self.guard.holding(child_of(self)),
            )
            self.guard.held.append(network)
            self.private_network_id = self._emptied(name, network) if wait_until_empty else network.id
        else:
            self.private_network_id = pulumi.Output.from_input(args.private_network_id)
        if args.gateway and args.gateway.enabled:
            self._add_gateway(name, args.gateway, region)
        if not in_cluster:
            self.guard.arm(self)
        self.register_outputs({"privateNetworkId": self.private_network_id})

    def _emptied(self, name: str, network: scw.network.PrivateNetwork) -> pulumi.Output[str]:
        """The ID carries the gate, so all that the stack attaches is deleted before the gate starts to wait."""
        gate = Gate(
            f"{name}-network-empty",
            kind=EmptyNetworkCleanup,
            condition={"network": network.id},
            access={"identity": identity_of(network)},
            opts=child_of(self),
        )
        return gate.guard(network.id)

    def _add_gateway(self, name: str, args: ScalewayGatewayArgs, region: pulumi.Input[str] | None) -> None:
        if known(args.type) not in (None, *_GATEWAY_TYPES):
            pulumi.log.warn(f"`gateway.type` may be refused: the known types are {', '.join(_GATEWAY_TYPES)}.", self)
        if (stated := known(args.zone) or "") in _ZONES_WITHOUT_GATEWAYS or is_unlisted_zone(stated):
            pulumi.log.warn("`gateway.zone` is not known to offer gateways. One in any zone serves the region.", self)
        zone = args.zone or zone_in(region or self._region(), self, _ZONES_WITHOUT_GATEWAYS)
        # A zone that we picked stays, whatever the provider's default becomes.
        opts = pulumi.ResourceOptions(
            parent=self, depends_on=[self.guard.gate], ignore_changes=None if args.zone else ["zone"]
        )
        address = scw.network.PublicGatewayIp(name, zone=zone, **self._common, opts=opts)
        gateway = scw.network.PublicGateway(
            name, type=args.type, ip_id=address.id, zone=address.zone, **self._common, opts=child_of(self)
        )
        attachment = scw.network.GatewayNetwork(
            name,
            gateway_id=gateway.id,
            private_network_id=self.private_network_id,
            enable_masquerade=True,
            ipam_configs=[{"push_default_route": True}],
            zone=gateway.zone,
            opts=child_of(self),
        )
        self.egress, self.gateway_address = [attachment], address.address

    def _region(self) -> pulumi.Output[str]:
        located = self.private_network_id
        if self.args.private_network_id is not None:
            # It may be a bare UUID, in the provider's region.
            opts = pulumi.InvokeOptions(parent=self)
            located = scw.network.get_private_network_output(private_network_id=located, opts=opts).id
        return located.apply(lambda text: text.partition("/")[0])
