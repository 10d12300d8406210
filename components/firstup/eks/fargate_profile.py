"""A Fargate profile with its pod execution role."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack, cast

import pulumi
import pulumi_aws as aws

from firstup._pulumi.secret_tags import guarding_tags
from firstup.aws.names import auto_nameable
from firstup.aws.roles import Role, make_role, trust_service
from firstup.eks.context import EksContext, eks_context_of
from firstup.eks.fargate_args import EksFargateProfileArgs
from firstup.spec import parse

if TYPE_CHECKING:
    from firstup.clusters.existing import ExistingCluster
    from firstup.eks.cluster import EksCluster
    from firstup.eks.control_plane import EksControlPlane
    from firstup.eks.dicts import EksFargateProfileArgsDict, EksFargateProfileFields

_NAME_LIMIT = 63  # EKS takes 100, but the name becomes the value of a label on each pod.


class EksFargateProfile(pulumi.ComponentResource):
    """An EKS Fargate profile with its pod execution role.

    A pod goes to Fargate only if the profile exists when the pod is admitted, so make the workload depend on `ready`.

    Args:
        name: The component's name, which prefixes the names of its resources.
        args: The settings, as `EksFargateProfileArgs` or as a dict with the same keys.
        opts: Pulumi's resource options.
        cluster: An `EksCluster`, an `EksControlPlane`, an `ExistingCluster` on EKS, or your own `aws.eks.Cluster`.
        wait_for: Resources that must exist before the profile is created.
        **fields: Keys of `EksFargateProfileArgs`, which override the same keys in `args`.

    Example:
        ```python
        firstup.EksFargateProfile("jobs", cluster=cluster, selectors=["jobs"])
        ```
    """

    profile: aws.eks.FargateProfile
    """The AWS provider's Fargate profile resource."""
    role: Role
    """The pod execution role, whose ARN is `role.arn`."""
    ready: list[pulumi.Resource]
    """The resources that a workload on Fargate must depend on."""

    def __init__(
        self,
        name: str,
        args: "EksFargateProfileArgs | EksFargateProfileArgsDict | None" = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: "EksCluster | EksControlPlane | ExistingCluster | aws.eks.Cluster",
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: "Unpack[EksFargateProfileFields]",
    ) -> None:
        args = parse(EksFargateProfileArgs, args, fields, where=name)
        context = eks_context_of(cluster, name)
        super().__init__("firstup:eks:FargateProfile", name, None, guarding_tags(opts))
        context = context or EksContext.of(cast("aws.eks.Cluster", cluster), name, self)
        context.fargate_selectors.extend((one.namespace, one.labels) for one in args.selectors)
        tags = args.tags if args.adopt else context.tags_with(args.tags)
        imported = args.adopt and f"{context.require_adopted_name(name)}:{args.adopt}"
        # Pods pull their images with the role's policy, through NAT.
        edges = [*context.before_pools, *getattr(cluster, "ready", ()), *wait_for]
        if args.role_arn is not None:
            self.role = Role.existing(args.role_arn)
        else:
            self.role = make_role(
                f"{name}-pods",
                self,
                trust=context.cluster.arn.apply(_trust_profiles_of),
                managed=["AmazonEKSFargatePodExecutionRolePolicy"],
                policies=args.policies,
                permissions_boundary=context.permissions_boundary,
                tags=tags,
            )
        self.profile = aws.eks.FargateProfile(
            auto_nameable(name, limit=_NAME_LIMIT, reserved="eks-"),
            fargate_profile_name=args.adopt,
            cluster_name=context.cluster.name,
            pod_execution_role_arn=self.role.arn,
            subnet_ids=args.subnet_ids or context.node_subnet_ids,
            selectors=[{"namespace": one.namespace, "labels": one.labels or None} for one in args.selectors],
            tags=tags,
            opts=pulumi.ResourceOptions(parent=self, depends_on=[*self.role.grants, *edges], import_=imported),
        )
        self.ready = [self.profile]
        self.register_outputs({"name": self.profile.fargate_profile_name, "roleArn": self.role.arn})


def _trust_profiles_of(cluster_arn: str) -> dict[str, Any]:
    profiles = cluster_arn.replace(":cluster/", ":fargateprofile/") + "/*"
    return {**trust_service("eks-fargate-pods.amazonaws.com"), "Condition": {"ArnLike": {"aws:SourceArn": profiles}}}
