"""The AMI type of a pool. One that runs keeps its image, since another would replace it."""

from typing import Any

import pulumi

from firstup.aws.names import safe_name
from firstup.aws.preflight import insist
from firstup.aws.session import ERRORS, Aws, error_code
from firstup.eks.images import image_for, standard_image
from firstup.eks.pool_args import EksNodePoolArgs

_KEPT_OF_A_NAME = 30  # What every form of a group's generated name starts with.


def ami_type_of(pool: pulumi.ComponentResource, args: EksNodePoolArgs, cluster_name: pulumi.Output[str]) -> Any:
    name = pool.pulumi_resource_name

    def choose(types: list[Any]) -> pulumi.Input[str]:
        if args.has_custom_image or args.ami_type:
            return args.ami_type or "CUSTOM"
        standard, best = standard_image(args.os, types), image_for(args.os, types)

        async def unless_it_runs(cluster: str) -> str:
            if not await insist(pool, lambda aws: _runs(aws, cluster, name, standard, types), name):
                return best
            fix = f"Set `ami_type` to {best}, which replaces the nodes, or to {standard}."
            pulumi.log.warn(f"This pool keeps an image with no driver for its accelerators. {fix}", pool)
            return standard

        return best if best == standard else cluster_name.apply(unless_it_runs)

    return pulumi.Output.from_input(args.instance_types).apply(choose)


def _runs(aws: Aws, cluster: str, pool: str, ami_type: str, types: list[str]) -> bool:
    eks = aws.client("eks")
    try:
        names = list(eks.get_paginator("list_nodegroups").paginate(clusterName=cluster).search("nodegroups"))
    except ERRORS as error:
        if error_code(error) != "ResourceNotFoundException":
            raise
        return False
    own = (name for name in names if name.startswith(f"{safe_name(pool)}-"[:_KEPT_OF_A_NAME]))
    groups = [eks.describe_nodegroup(clusterName=cluster, nodegroupName=name)["nodegroup"] for name in own]
    # Another pool's name may start like this one's, and that pool's image must not replace this one's.
    return {one["amiType"] for one in groups if set(one.get("instanceTypes") or ()) == set(types)} == {ami_type}
