"""VPC endpoints, through which private subnets reach AWS without NAT."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup.aws.names import auto_nameable

FOR_NODES = ("ec2", "ecr.api", "ecr.dkr", "s3", "sts", "eks-auth")
"""To join and get addresses, to pull images, whose layers are in S3, and to give pods their roles."""
_GATEWAYS = ("s3", "dynamodb")
_NAME_LIMIT = 255


def make_endpoints(
    name: str,
    parent: pulumi.Resource,
    services: Iterable[str],
    *,
    vpc: aws.ec2.Vpc,
    subnet_ids: pulumi.Input[Sequence[str]],
    route_tables: Sequence[aws.ec2.RouteTable],
    tags: Callable[[str], Any],
) -> list[pulumi.Resource]:
    # By the short name, since a VPC takes one private name for a service however it is spelled.
    named = {_short(service): service for service in services}
    group = None
    if named.keys() - set(_GATEWAYS):
        group = aws.ec2.SecurityGroup(
            auto_nameable(f"{name}-endpoints", limit=_NAME_LIMIT, reserved="sg-"),
            vpc_id=vpc.id,
            description="HTTPS from the VPC to its endpoints",
            ingress=[{"protocol": "tcp", "from_port": 443, "to_port": 443, "cidr_blocks": [vpc.cidr_block]}],
            tags=tags(f"{name}-endpoints"),
            opts=child_of(parent),
        )
    made: list[pulumi.Resource] = []
    for short, service in sorted(named.items()):
        kind: dict[str, Any] = {"vpc_endpoint_type": "Gateway", "route_table_ids": [one.id for one in route_tables]}
        if group and short not in _GATEWAYS:
            interface = {"subnet_ids": subnet_ids, "security_group_ids": [group.id], "private_dns_enabled": True}
            kind = {"vpc_endpoint_type": "Interface", **interface}
        endpoint = aws.ec2.VpcEndpoint(
            f"{name}-{short}",
            vpc_id=vpc.id,
            service_name=service if service != short else vpc.region.apply(f"com.amazonaws.{{}}.{short}".format),
            **kind,
            tags=tags(f"{name}-{short}"),
            opts=pulumi.ResourceOptions(parent=parent, delete_before_replace=True),
        )
        made.append(endpoint)
    return made


def _short(service: str) -> str:
    _, is_full, rest = service.partition("com.amazonaws.")
    return (rest.partition(".")[2] or rest) if is_full else service
