"""The network that an EKS cluster makes for itself, with what its settings and add-ons need of it."""

from collections.abc import Sequence

import pulumi

from firstup._pulumi.edges import child_of
from firstup.addons.resolved import ResolvedAddon
from firstup.aws.names import safe_name
from firstup.aws.network import AwsNetwork
from firstup.eks.control_plane_args import EksControlPlaneArgs

DISCOVERY_TAG = "karpenter.sh/discovery"
_LONGEST_NAME = 100


def derived_name(name: str) -> str:
    """The cluster's name in AWS, unless the user gives one."""
    return safe_name(f"{name}-{pulumi.get_stack()}")[:_LONGEST_NAME]


def make_network(
    name: str, parent: pulumi.Resource, args: EksControlPlaneArgs, addons: Sequence[ResolvedAddon] = ()
) -> AwsNetwork:
    network = args.network
    if args.ip_family == "ipv6" and not network.is_existing:
        network = network.model_copy(update={"ipv6": True})
    if network.nat == "none":
        services = [service for addon in addons if addon.identity for service in addon.entry.aws_services]
        network = network.model_copy(update={"endpoints": [*services, *network.endpoints]})
    has_karpenter = any(addon.entry.starts_nodes for addon in addons)
    found_by = {DISCOVERY_TAG: args.cluster_name or derived_name(name)} if has_karpenter else None
    return AwsNetwork(name, network, child_of(parent), tags=args.tags, private_subnet_tags=found_by, in_cluster=True)
