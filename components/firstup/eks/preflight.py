"""What only AWS can tell about a cluster or a pool that a preview plans to create."""

from collections.abc import Sequence
from typing import Any

import pulumi

from firstup.aws.network_args import AwsNetworkArgs
from firstup.aws.preflight import ask_aws, is_planned
from firstup.aws.session import Aws
from firstup.aws.zones import ZONES_WITHOUT_EKS
from firstup.errors import ConfigError


async def check_cluster(
    name: str, cluster: pulumi.CustomResource, wanted: pulumi.Input[str], network: AwsNetworkArgs
) -> None:
    if not await is_planned(cluster):
        return
    version = await pulumi.Output.from_input(wanted).future()
    offered = await ask_aws(cluster, _versions)
    if version and offered and version not in offered:
        raise ConfigError.at(f"{name}.version", f"is not offered by EKS. Use one of: {', '.join(offered)}.")
    key = "control_plane_subnet_ids" if network.control_plane_subnet_ids else "subnet_ids"
    ids: Any = await pulumi.Output.from_input(getattr(network, key)).future()
    found = ids and await ask_aws(cluster, lambda aws: aws.client("ec2").describe_subnets(SubnetIds=ids)["Subnets"])
    if found and (problem := _subnets_problem(found)):
        raise ConfigError.at(f"{name}.network.{key}", problem)


async def check_instance_types(group: pulumi.CustomResource, instance_types: pulumi.Input[Sequence[Any]]) -> None:
    """Only warns, since EKS may take a list of which some types exist."""
    if not await is_planned(group):
        return
    wanted: Any = await pulumi.Output.from_input(instance_types).future()

    def missing(aws: Aws) -> list[str]:
        paginator = aws.client("ec2").get_paginator("describe_instance_types")
        pages = paginator.paginate(Filters=[{"Name": "instance-type", "Values": wanted}])
        return sorted(set(wanted) - {one["InstanceType"] for page in pages for one in page["InstanceTypes"]})

    if wanted and (absent := await ask_aws(group, missing)):
        pulumi.log.warn(f"EC2 has no {', '.join(absent)} in this region. Check the pool's `instance_types`.", group)


def _versions(aws: Aws) -> list[str]:
    pages = aws.client("eks").get_paginator("describe_cluster_versions").paginate()
    return [one["clusterVersion"] for page in pages for one in page["clusterVersions"]]


def _subnets_problem(subnets: Sequence[Any]) -> str | None:
    if unserved := [one["SubnetId"] for one in subnets if one["AvailabilityZoneId"] in ZONES_WITHOUT_EKS]:
        return (
            f"has {unserved[0]}, in a zone where EKS runs no control plane. "
            "List subnets of other zones under `control_plane_subnet_ids`."
        )
    if len({one["VpcId"] for one in subnets}) > 1:
        return "has subnets of several VPCs. Keep those of one."
    if len({one["AvailabilityZoneId"] for one in subnets}) < 2:
        return "has subnets of one zone only, and EKS needs two. Add a subnet in another zone."
    return None
