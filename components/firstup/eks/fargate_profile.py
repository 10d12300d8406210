"""A Fargate profile with its pod execution role."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup.aws.names import auto_nameable
from firstup.aws.roles import Role, make_role, trust_service
from firstup.edges import child_of
from firstup.eks.pool_args import EksFargateProfileArgs
from firstup.eks.site import EksSite, eks_site_of
from firstup.secret_tags import guarding_tags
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
        site = eks_site_of(cluster, name)
        super().__init__("firstup:eks:FargateProfile", name, None, guarding_tags(opts))
        site = site or EksSite.of(cluster, name, self)
        tags = site.tags_with(args.tags)
        if args.role_arn is not None:
            self.role = Role.existing(args.role_arn)
        else:
            self.role = make_role(
                f"{name}-pods",
                self,
                trust=site.cluster.arn.apply(_trust_profiles_of),
                managed=["AmazonEKSFargatePodExecutionRolePolicy"],
                policies=args.policies,
                permissions_boundary=site.permissions_boundary,
                tags=tags,
            )
        self.profile = aws.eks.FargateProfile(
            auto_nameable(name, limit=_NAME_LIMIT, reserved="eks-"),
            cluster_name=site.cluster.name,
            pod_execution_role_arn=self.role.arn,
            subnet_ids=args.subnet_ids or site.node_subnet_ids,
            selectors=[{"namespace": one.namespace, "labels": one.labels or None} for one in args.selectors],
            tags=tags,
            # Pods pull their images with the role's policy, through NAT.
            opts=child_of(self, *self.role.grants, *site.before_pools, *getattr(cluster, "ready", ()), *wait_for),
        )
        self.ready = [self.profile]
        self.register_outputs({"name": self.profile.fargate_profile_name, "roleArn": self.role.arn})


def _trust_profiles_of(cluster_arn: str) -> dict[str, Any]:
    profiles = cluster_arn.replace(":cluster/", ":fargateprofile/") + "/*"
    return {**trust_service("eks-fargate-pods.amazonaws.com"), "Condition": {"ArnLike": {"aws:SourceArn": profiles}}}
