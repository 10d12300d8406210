"""The Cluster Autoscaler. It finds a cluster's managed node groups by the tags that EKS gives them."""

from typing import TYPE_CHECKING

import pulumi

from firstup.addons.catalog import CRITICAL_ADDONS, CatalogEntry, Data, OnEks
from firstup.addons.statements import Statement, allow

if TYPE_CHECKING:
    from firstup.addons.resolved import ResolvedAddon

_NAME = "cluster-autoscaler"
# It simulates the scheduler of one Kubernetes version, and the chart names the newest.
_PATCHES = {"1.30": 7, "1.31": 5, "1.32": 7, "1.33": 6, "1.34": 5, "1.35": 2, "1.36": 1}


def _values(_addon: "ResolvedAddon", eks: OnEks) -> Data:
    tag = pulumi.Output.from_input(eks.version).apply(lambda minor: f"v{minor}.{_PATCHES.get(minor, 0)}")
    return {
        "autoDiscovery": {"clusterName": eks.name},
        "awsRegion": eks.region,
        "image": {"tag": tag},
    }


def _statements(cluster: str) -> list[Statement]:
    """It may resize only the groups of this cluster."""
    return [
        allow(
            "autoscaling",
            """DescribeAutoScalingGroups DescribeAutoScalingInstances DescribeLaunchConfigurations
            DescribeScalingActivities""",
        ),
        allow(
            "ec2",
            """DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions
            GetInstanceTypesFromInstanceRequirements""",
        ),
        allow("eks", "DescribeNodegroup"),
        allow(
            "autoscaling",
            "SetDesiredCapacity TerminateInstanceInAutoScalingGroup",
            StringEquals={f"aws:ResourceTag/k8s.io/cluster-autoscaler/{cluster}": "owned"},
        ),
    ]


ENTRY = CatalogEntry(
    repository="https://kubernetes.github.io/autoscaler",
    version="9.59.0",
    needs_dns=True,
    yields_to_own_chart=True,
    values={"nameOverride": _NAME, "fullnameOverride": _NAME, "tolerations": [CRITICAL_ADDONS]},
    takes_full_name=True,
    account_values="rbac.serviceAccount",
    tolerations=(CRITICAL_ADDONS,),
    ready=({"deployment": _NAME},),
    needs_eks=True,
    eks_values=_values,
    aws_statements=lambda _, eks: eks.name.apply(_statements),
    aws_services=("autoscaling", "eks"),
)
