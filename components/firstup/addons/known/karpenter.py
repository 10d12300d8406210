"""Karpenter, with its node classes and node pools. What it needs in AWS is made in `firstup.eks.karpenter`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pulumi

from firstup._support.merge import dig, merged
from firstup.addons.catalog import CRITICAL_ADDONS, CatalogEntry, Data, OnEks, condition_of
from firstup.addons.gates.karpenter import NodesDrained, NodesEnded
from firstup.addons.node_source import NodeSource
from firstup.addons.statements import Statement, allow
from firstup.spec import Invalid
from firstup.spec.concealed import revealed

if TYPE_CHECKING:
    from firstup.addons.follow_up import FollowUp
    from firstup.addons.resolved import ResolvedAddon

_DEFAULT = "default"
_CLASS = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": _DEFAULT}
_POOL = {
    "template": {"spec": {"nodeClassRef": _CLASS}},
    "limits": {"cpu": 256},
    "disruption": {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "5m"},
}
_REQUIREMENTS = {
    "kubernetes.io/os": ("In", "linux"),
    "kubernetes.io/arch": ("In", "amd64"),
    "karpenter.sh/capacity-type": ("In", "on-demand"),
}
_GENERAL_INSTANCES = {
    "karpenter.k8s.aws/instance-category": ("In", "c", "m", "r"),
    "karpenter.k8s.aws/instance-generation": ("Gt", "4"),
}
_CHOOSE_A_KIND = ("category", "family", "type", "gpu-name", "gpu-count", "gpu-manufacturer", "accelerator-name")
_POOL_KEYS = ("template", "limits", "disruption", "weight", "replicas")


def _given(specs: Mapping[str, Any] | None) -> dict[str, Data]:
    named = {_DEFAULT: {}, **(specs or {})}
    return {name: spec if isinstance(spec, Mapping) else {} for name, spec in named.items() if spec is not False}


def _pool_spec(given: Data) -> Data:
    own = dig(given, "template.spec.requirements") or []
    keys = {str(revealed(one.get("key"))) for one in own}
    chooses_kind = any(key.endswith(f"/instance-{word}") for key in keys for word in _CHOOSE_A_KIND)
    ours = [
        {"key": key, "operator": operator, "values": list(values)}
        for key, (operator, *values) in (_REQUIREMENTS | ({} if chooses_kind else _GENERAL_INSTANCES)).items()
        if key not in keys
    ]
    # A pool of a fixed size takes no limit on CPUs.
    base = {key: value for key, value in _POOL.items() if not (key == "limits" and "replicas" in given)}
    return merged([base, given, {"template": {"spec": {"requirements": [*ours, *own]}}}])


def _class_spec(given: Data, made: Data) -> Data:
    aliases = [str(revealed(term.get("alias"))) for term in given.get("amiSelectorTerms") or ()]
    is_bottlerocket = revealed(given.get("amiFamily")) == "Bottlerocket" or any(
        alias.startswith("bottlerocket") for alias in aliases
    )
    sizes = {"/dev/xvda": "4Gi", "/dev/xvdb": "50Gi"} if is_bottlerocket else {"/dev/xvda": "50Gi"}
    ours = {
        "amiSelectorTerms": [{"alias": "bottlerocket@latest" if is_bottlerocket else "al2023@latest"}],
        **({} if "role" in given else {"instanceProfile": made["instance_profile"]}),
        "subnetSelectorTerms": made["subnet_ids"].apply(lambda ids: [{"id": one} for one in ids]),
        "securityGroupSelectorTerms": [{"id": made["security_group_id"]}],
        "blockDeviceMappings": [
            {"deviceName": device, "ebs": {"volumeSize": size, "volumeType": "gp3", "encrypted": True}}
            for device, size in sizes.items()
        ],
    }
    tags = pulumi.Output.all(made["tags"], given.get("tags") or {}).apply(merged)
    return {**ours, **given, "tags": tags}


def _node_sources(addon: "ResolvedAddon") -> list[NodeSource]:
    _require_specs(addon)
    return [
        NodeSource.of_node_pool(name, _pool_spec(spec), addon.name)
        for name, spec in _given(addon.args.node_pools).items()
    ]


def _require_specs(addon: "ResolvedAddon") -> None:
    """The API server would refuse these only once the whole cluster is up."""
    classes = _given(addon.args.node_classes)
    for name, spec in classes.items():
        for key in spec.keys() & {"apiVersion", "kind", "metadata", "spec"}:
            raise Invalid(
                "is not part of an EC2NodeClass's `spec`. Give only what is under it.", "node_classes", name, key
            )
        if not _are_mappings(spec.get("amiSelectorTerms")):
            message = "must be a list like [{alias: al2023@latest}]."
            raise Invalid(message, "node_classes", name, "amiSelectorTerms")
    for name, spec in _given(addon.args.node_pools).items():
        for key in sorted(spec.keys() - set(_POOL_KEYS)):
            fix = "Requirements and taints go under `template.spec`."
            message = f"is not part of a NodePool's `spec`, which has: {', '.join(_POOL_KEYS)}. {fix}"
            raise Invalid(message, "node_pools", name, key)
        for key in ("requirements", "taints"):
            if not _are_mappings(dig(spec, f"template.spec.{key}"), "key"):
                message = "must be a list in which each item has a `key`, as in Karpenter's own manifests."
                raise Invalid(message, "node_pools", name, "template", "spec", key)
        wanted = revealed(dig(spec, "template.spec.nodeClassRef.name")) or _DEFAULT
        if isinstance(wanted, str) and wanted not in classes:
            message = f"uses the node class `{wanted}`, which is not in `node_classes`. Add it there."
            raise Invalid(message, "node_pools", name)


def _are_mappings(items: Any, *keys: str) -> bool:
    return items is None or (
        isinstance(items, list) and all(isinstance(one, Mapping) and one.keys() >= set(keys) for one in items)
    )


def _add_classes_and_pools(then: "FollowUp") -> None:
    classes = [
        {
            "apiVersion": "karpenter.k8s.aws/v1",
            "kind": "EC2NodeClass",
            "metadata": {"name": name},
            "spec": _class_spec(spec, then.made),
        }
        for name, spec in _given(then.addon.args.node_classes).items()
    ]
    pools = [
        {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            # The gates below wait for its nodes, and can say what holds them.
            "metadata": {"name": name, "annotations": {"pulumi.com/deletionPropagationPolicy": "background"}},
            "spec": _pool_spec(spec),
        }
        for name, spec in _given(then.addon.args.node_pools).items()
    ]
    # A class turns Ready only once the controller has used its AWS role.
    then.apply("classes", classes, ready=list(map(condition_of, classes)))
    then.gate("nodes-ended", NodesEnded)
    then.gate("nodes-drained", NodesDrained, if_cluster_stays=True)
    then.apply("pools", pools, ready=list(map(condition_of, pools)))


def _values(_addon: "ResolvedAddon", eks: OnEks) -> Data:
    # Its two pods must be on different nodes.
    has_one_node = eks.node_source is not None and eks.node_source.size in (0, 1)
    settings = {"clusterName": eks.name, "clusterEndpoint": eks.endpoint, "isolatedVPC": eks.is_isolated}
    return {"settings": settings, **({"replicas": 1} if has_one_node else {})}


def _role(_addon: "ResolvedAddon", eks: OnEks) -> pulumi.Output[list[Statement]]:
    facts = [eks.partition, eks.region, eks.account, eks.name, eks.made["node_role_arn"], eks.made["queue_arn"]]
    return pulumi.Output.all(*facts).apply(lambda known: _statements(*known))


def _statements(partition: str, region: str, account: str, cluster: str, role: str, queue: str) -> list[Statement]:
    """It may change only what it made for this cluster, and give instances no role but that of its nodes."""

    def ec2(kinds: str, owner: str = "*") -> list[str]:
        return [f"arn:{partition}:ec2:{region}:{owner}:{kind}/*" for kind in kinds.split()]

    def ours(source: str, mark: str, **more: dict[str, Any]) -> dict[str, Any]:
        owned = {f"aws:{source}Tag/kubernetes.io/cluster/{cluster}": "owned"}
        return merged([{"StringEquals": owned, "StringLike": {f"aws:{source}Tag/{mark}": "*"}}, more])

    pool, node_class = "karpenter.sh/nodepool", "karpenter.k8s.aws/ec2nodeclass"
    named = {"aws:RequestTag/eks:eks-cluster-name": cluster}
    here = {"aws:RequestTag/topology.kubernetes.io/region": region}
    was_here = {"aws:ResourceTag/topology.kubernetes.io/region": region}
    launching = "CreateFleet CreateLaunchTemplate RunInstances"
    launched = ec2("fleet instance launch-template network-interface spot-instances-request volume")
    used = [*ec2("image snapshot", ""), *ec2("capacity-reservation placement-group security-group subnet")]
    profiles = f"arn:{partition}:iam::{account}:instance-profile/*"
    cluster_arn = f"arn:{partition}:eks:{region}:{account}:cluster/{cluster}"
    naming = {"ForAllValues:StringEquals": {"aws:TagKeys": ["Name", "eks:eks-cluster-name", "karpenter.sh/nodeclaim"]}}
    return [
        allow(
            "ec2",
            """DescribeCapacityReservations DescribeImages DescribeInstanceStatus DescribeInstanceTypeOfferings
            DescribeInstanceTypes DescribeInstances DescribeLaunchTemplates DescribePlacementGroups
            DescribeSecurityGroups DescribeSpotPriceHistory DescribeSubnets""",
            StringEquals={"aws:RequestedRegion": region},
        ),
        allow("pricing", "GetProducts"),
        allow("ssm", "GetParameter", f"arn:{partition}:ssm:{region}::parameter/aws/service/*"),
        allow("eks", "DescribeCluster", cluster_arn),
        allow(
            "arc-zonal-shift", "GetManagedResource", StringEquals={"arc-zonal-shift:ResourceIdentifier": cluster_arn}
        ),
        allow("sqs", "DeleteMessage GetQueueUrl ReceiveMessage", queue),
        allow("ec2", "CreateFleet RunInstances", used),
        allow("ec2", "CreateFleet RunInstances", ec2("launch-template"), **ours("Resource", pool)),
        allow("ec2", launching, launched, **ours("Request", pool, StringEquals=named)),
        allow(
            "ec2",
            "CreateTags",
            launched,
            **ours("Request", pool, StringEquals={**named, "ec2:CreateAction": launching.split()}),
        ),
        allow("ec2", "CreateTags", ec2("instance"), **ours("Resource", pool, StringEqualsIfExists=named, **naming)),
        allow(
            "ec2", "DeleteLaunchTemplate TerminateInstances", ec2("instance launch-template"), **ours("Resource", pool)
        ),
        allow(
            "iam", "PassRole", role, StringEquals={"iam:PassedToService": ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"]}
        ),
        allow("iam", "ListInstanceProfiles"),
        allow("iam", "GetInstanceProfile", profiles),
        # For a node class that names the role, and leaves its instance profile to Karpenter.
        allow("iam", "CreateInstanceProfile", profiles, **ours("Request", node_class, StringEquals=named | here)),
        allow(
            "iam",
            "TagInstanceProfile",
            profiles,
            **ours("Resource", node_class, **ours("Request", node_class, StringEquals=named | here | was_here)),
        ),
        allow(
            "iam",
            "AddRoleToInstanceProfile DeleteInstanceProfile RemoveRoleFromInstanceProfile",
            profiles,
            **ours("Resource", node_class, StringEquals=was_here),
        ),
    ]


ENTRY = CatalogEntry(
    repository="oci://public.ecr.aws/karpenter",
    version="1.14.1",
    yields_to_own_chart=True,
    own_keys=("node_classes", "node_pools", "node_policies"),
    # Fargate sizes a pod by its requests, and its smallest size is too small.
    values={"controller": {"resources": {"requests": {"cpu": "500m", "memory": "1Gi"}}}},
    takes_full_name=True,
    takes_image=False,
    tolerations=(CRITICAL_ADDONS,),
    ready=({"deployment": "karpenter"},),
    serves_teardown=True,
    follow_up=_add_classes_and_pools,
    starts_nodes=_node_sources,
    needs_eks=True,
    eks_values=_values,
    aws_statements=_role,
    aws_services=("eks", "sqs", "ssm"),
)
