"""The keys of an AWS network that cannot change under a cluster."""

from collections.abc import Sequence

import pulumi

from firstup.aws.network_args import AwsNetworkArgs, subnet_cidr
from firstup.gates.guard import Fixed

LOSS = "replace the VPC or its subnets, and cut off the cluster and the nodes that run in them"


def fixed_keys(args: AwsNetworkArgs, zones: Sequence[pulumi.Input[str]]) -> dict[str, Fixed]:
    origin = {"subnet_ids": Fixed("existing subnets" if args.is_existing else None, default="a new VPC")}
    if args.is_existing:
        return origin

    def ranges(tier: str) -> Fixed:
        cut = pulumi.Output.from_input(args.cidr).apply(
            lambda vpc: [subnet_cidr(vpc, tier, i) for i in range(args.size)]
        )
        return Fixed(getattr(args, f"{tier}_cidrs"), default=cut, allows=["add"])

    return {
        **origin,
        "cidr": Fixed(args.cidr),
        "zone_count": Fixed(args.size, "delete subnets that the cluster and its nodes run in", allows=["add"]),
        "zones": Fixed(
            args.zones,
            default=list(zones),
            allows=["add"],
            ignores={"remove": "the subnets stay in their zones. Put it back."},
        ),
        "private_cidrs": ranges("private"),
        "public_cidrs": ranges("public"),
        "control_plane_cidrs": Fixed(args.control_plane_cidrs, allows=["add", "remove"]),
        "ipv6": Fixed(args.ipv6),
    }
