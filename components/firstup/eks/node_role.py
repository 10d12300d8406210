"""The IAM role of nodes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pulumi

from firstup.addons.statements import allow
from firstup.aws.roles import Role, make_role, trust_service

if TYPE_CHECKING:
    from firstup.eks.context import EksContext

_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly")


def make_node_role(
    name: str, parent: pulumi.Resource, context: "EksContext", policies: Mapping[str, Any] | None, tags: Any
) -> Role:
    return make_role(
        f"{name}-node",
        parent,
        trust=trust_service("ec2.amazonaws.com"),
        managed=_POLICIES,
        policies=policies,
        # AWS's policy for the CNI has all else that it needs for IPv6.
        statements=[allow("ec2", "AssignIpv6Addresses")] if context.is_ipv6 else None,
        permissions_boundary=context.permissions_boundary,
        tags=tags,
    )
