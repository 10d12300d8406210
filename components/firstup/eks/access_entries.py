"""An EKS cluster's access entries, and their policies."""

import re
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import before_the_end
from firstup.aws.roles import partition_of
from firstup.eks.access_args import AccessEntryArgs
from firstup.eks.access_conflicts import refuse_second_entry
from firstup.eks.control_plane_args import EksControlPlaneArgs


def make_access_entries(
    name: str, parent: pulumi.Resource, cluster: aws.eks.Cluster, args: EksControlPlaneArgs
) -> list[pulumi.CustomResource]:
    grants: list[pulumi.CustomResource] = []
    # EKS allows one entry for a principal, and one association for a policy.
    alone = pulumi.ResourceOptions(parent=parent, delete_before_replace=True)
    for key, described in args.access_entries.items():
        entry = aws.eks.AccessEntry(
            f"{name}-{key}",
            cluster_name=cluster.name,
            principal_arn=described.principal_arn,
            **_identity(described),
            type=described.type,
            tags=args.tags,
            opts=alone,
        )
        grants.append(entry)
        where = f"{name}.access_entries.{key}.principal_arn"
        before_the_end(refuse_second_entry(where, cluster, entry, described, admits_creator=args.creator_is_admin))
        for policy in described.policies:
            scope: Any = {"type": "namespace" if policy.namespaces else "cluster", "namespaces": policy.namespaces}
            association = aws.eks.AccessPolicyAssociation(
                f"{name}-{key}-{policy.name}",
                cluster_name=cluster.name,
                # Through the entry, which must exist first.
                principal_arn=entry.principal_arn,
                policy_arn=pulumi.Output.concat(
                    "arn:", partition_of(parent), ":eks::aws:cluster-access-policy/", policy.name
                ),
                access_scope=scope,
                opts=alone,
            )
            grants.append(association)
    return grants


def _identity(entry: AccessEntryArgs) -> dict[str, Any]:
    """Left out, the provider would keep the earlier groups and name, and with them the rights that RBAC gives."""
    if entry.type != "STANDARD":  # EKS sets both for a node's entry.
        return {"kubernetes_groups": entry.groups, "user_name": entry.user_name}
    default_name = pulumi.Output.from_input(entry.principal_arn).apply(_default_user_name)
    return {"kubernetes_groups": entry.groups or [], "user_name": entry.user_name or default_name}


def _default_user_name(principal: str) -> str:
    """The one that EKS gives: a user's ARN, or that of a role's session, which has no path."""
    return re.sub(r":iam::(\d+):role/(?:.*/)?(.+)", r":sts::\1:assumed-role/\2/{{SessionName}}", principal)
