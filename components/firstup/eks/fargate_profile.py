"""A Fargate profile with its pod execution role."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup._pulumi.secret_tags import guarding_tags
from firstup.aws.names import auto_nameable
from firstup.aws.roles import Role, make_role, trust_service
from firstup.eks.context import EksContext, eks_context_of
from firstup.eks.pool_args import EksFargateProfileArgs
from firstup.spec import parse

_NAME_LIMIT = 63  # EKS takes 100, but the name becomes the value of a label on each pod.


class EksFargateProfile(pulumi.ComponentResource):
    """A pod goes to Fargate only if its profile exists when it is admitted, so its workload must depend on this."""

    profile: aws.eks.FargateProfile
    role: Role
    ready: list[pulumi.Resource]

    def __init__(
        self,
        name: str,
        args: EksFargateProfileArgs | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: Any,
        wait_for: Sequence[pulumi.Resource] = (),
        **fields: Any,
    ) -> None:
        args = parse(EksFargateProfileArgs, args, fields, where=name)
        context = eks_context_of(cluster, name)
        super().__init__("firstup:eks:FargateProfile", name, None, guarding_tags(opts))
        context = context or EksContext.of(cluster, name, self)
        tags = context.tags_with(args.tags)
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
            cluster_name=context.cluster.name,
            pod_execution_role_arn=self.role.arn,
            subnet_ids=args.subnet_ids or context.node_subnet_ids,
            selectors=[{"namespace": one.namespace, "labels": one.labels or None} for one in args.selectors],
            tags=tags,
            # Pods pull their images with the role's policy, through NAT.
            opts=child_of(self, *self.role.grants, *context.before_pools, *getattr(cluster, "ready", ()), *wait_for),
        )
        self.ready = [self.profile]
        self.register_outputs({"name": self.profile.fargate_profile_name, "roleArn": self.role.arn})


def _trust_profiles_of(cluster_arn: str) -> dict[str, Any]:
    profiles = cluster_arn.replace(":cluster/", ":fargateprofile/") + "/*"
    return {**trust_service("eks-fargate-pods.amazonaws.com"), "Condition": {"ArnLike": {"aws:SourceArn": profiles}}}
