"""The descriptions of a managed node pool and a Fargate profile."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import BeforeValidator, Field, model_validator

from firstup.addons.placement import NodeSource
from firstup.aws.values import InstanceType, SecurityGroupIds, SubnetIds, Tags
from firstup.clusters.args import PoolArgs
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.iam import Arn, Policies, RoleArn
from firstup.spec.values import AnyCase, MinorVersion, Positive, Text, Version, Word, matching

if TYPE_CHECKING:
    from firstup.eks.dicts import (
        DiskArgsDict,
        EksFargateProfileArgsDict,
        EksNodePoolArgsDict,
        FargateSelectorArgsDict,
        LaunchTemplateArgsDict,
    )

_GRAVITON = re.compile(r"a1\.|[a-z]+\d+g")
_AMI_TYPES = {
    ("al2023", "x86-64"): "AL2023_x86_64_STANDARD",
    ("al2023", "arm64"): "AL2023_ARM_64_STANDARD",
    ("bottlerocket", "x86-64"): "BOTTLEROCKET_x86_64",
    ("bottlerocket", "arm64"): "BOTTLEROCKET_ARM_64",
}
_RESERVED_LABELS = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/")
_IN_OUR_TEMPLATE = ("disk", "security_group_ids", "metadata_hop_limit", "user_data")
_LARGEST_DISK, _LONGEST_LABEL = 65_536, 63


def _ami_type(given: Any) -> Any:
    """EKS writes them in capitals, but for the x."""
    return given.upper().replace("-", "_").replace("X86", "x86") if isinstance(given, str) else given


AmiType = Annotated[
    str,
    BeforeValidator(_ami_type),
    matching(r"[A-Z][A-Za-z0-9_]+", "one of EKS's AMI types, like AL2023_x86_64_NVIDIA"),
]
InstanceTypes = Input[Annotated[list[Input[InstanceType]], Field(min_length=1, max_length=20)]]


def _general_purpose() -> Any:
    return ["m6i.large"]


class DiskArgs(Args):
    """The EBS volume that holds an EKS node's images and pod files. The short form is its size in GiB.

    The volume is always encrypted.

    Example:
        ```python
        firstup.DiskArgs(size=100, throughput=250)
        ```
    """

    size: Input[Annotated[Positive, Field(le=_LARGEST_DISK)]] = 50
    """The volume's size in GiB."""
    type: Annotated[Literal["gp3", "gp2", "io1", "io2"], AnyCase] = "gp3"
    """The EBS volume type."""
    iops: Input[Positive] | None = None
    """The volume's I/O operations per second. The types `io1` and `io2` require this key, and `gp2` does not take
    it."""
    throughput: Input[Annotated[Positive, Field(ge=125, le=2000)]] | None = None
    """The throughput of a `gp3` volume, in MiB/s."""
    kms_key_arn: Input[Arn] | None = None
    """The ARN of the KMS key that encrypts the volume. The default is the account's EBS key."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[DiskArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"size": shorthand}

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        if self.type.startswith("io") and self.iops is None:
            raise Invalid(f"is required for {self.type}. Give the operations per second.", "iops")
        if self.type == "gp2" and self.iops is not None:
            raise Invalid("cannot be set for gp2. Use gp3.", "iops")
        if self.type != "gp3" and self.throughput is not None:
            raise Invalid(f"cannot be set for {self.type}. Use gp3.", "throughput")
        return self


class LaunchTemplateArgs(Args):
    """An EC2 launch template of your own, in place of the one that firstup creates for a pool.

    Example:
        ```python
        firstup.LaunchTemplateArgs(id="lt-0a1b2c3d", version=3)
        ```
    """

    id: Input[Annotated[str, matching(r"lt-\w+", "a launch template's ID, like lt-0a1b2c3d")]]
    """The launch template's ID, like `lt-0a1b2c3d`."""
    version: Input[Positive]
    """The number of the launch template's version to use."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[LaunchTemplateArgsDict]) -> None: ...


class EksNodePoolArgs(PoolArgs):
    """An EKS managed node group.

    Example:
        ```python
        firstup.EksNodePoolArgs(instance_types=["m7g.large"], size=3, disk=100, taints=["team=data:NoSchedule"])
        ```
    """

    instance_types: InstanceTypes = Field(default_factory=_general_purpose)
    """The EC2 instance types, which must be all ARM or all x86. firstup picks the image for that architecture. With a
    `launch_template`, the default is the template's instance type."""
    spot: bool = False
    """Whether the nodes are Spot Instances."""
    os: Annotated[Literal["al2023", "bottlerocket"], AnyCase] = "al2023"
    """The nodes' operating system: Amazon Linux 2023 or Bottlerocket."""
    ami_type: AmiType | None = None
    """One of the AMI types of EKS, in place of `os`. Use it for images such as `AL2023_x86_64_NVIDIA`."""
    version: Input[MinorVersion] | None = None
    """The pool's Kubernetes minor version, which can hold the pool one minor version behind the cluster. By default the
    pool follows the cluster."""
    release_version: Input[Version] | None = None
    """The release of the node image to pin the pool to. A release of Amazon Linux must start with the pool's Kubernetes
    version."""
    subnet_ids: SubnetIds | None = None
    """The IDs of the subnets for the nodes. The default is the node subnets of the cluster's network."""

    disk: DiskArgs = Field(default_factory=DiskArgs)
    """The volume that holds each node's images and pod files."""
    security_group_ids: SecurityGroupIds | None = None
    """The IDs of security groups that the nodes get in addition to the cluster's own group."""
    metadata_hop_limit: Input[Annotated[Positive, Field(le=64)]] = 1
    """The hop limit of the instance metadata service, which always requires IMDSv2. With a limit of 1, pods cannot
    borrow the node's IAM role."""
    user_data: Input[str] | None = None
    """The instances' user data, as a MIME multi-part document or, for Bottlerocket, as TOML. Put no secret in it,
    because the instance can read it."""
    launch_template: LaunchTemplateArgs | None = None
    """A launch template of your own. It rules out `disk`, `security_group_ids`, `metadata_hop_limit` and
    `user_data`."""

    max_unavailable: Input[Annotated[Positive, Field(le=100)]] | None = None
    """How many nodes are updated at once. The default is 1."""
    max_unavailable_percent: Input[Annotated[Positive, Field(le=100)]] | None = None
    """The percentage of nodes that are updated at once, in place of `max_unavailable`."""
    role_arn: Input[RoleArn] | None = None
    """The ARN of an existing IAM role for the nodes. By default firstup creates a role."""
    policies: Policies | None = None
    """More policies for the nodes' IAM role. Each policy is an ARN or the name of an AWS-managed policy. Give a list,
    or a map with keys of your choice if an ARN is an Output."""
    tags: Tags | None = None
    """AWS tags that the pool's resources get in addition to the cluster's tags."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EksNodePoolArgsDict]) -> None: ...

    @property
    def is_bottlerocket(self) -> bool:
        return self.ami_type.startswith("BOTTLEROCKET") if self.ami_type else self.os == "bottlerocket"

    @property
    def release_minor(self) -> str | None:
        """The Kubernetes version of the pinned image. Only Amazon Linux numbers its releases by it."""
        release = known(self.release_version)
        is_amazon_linux = self.ami_type.startswith("AL2") if self.ami_type else self.os == "al2023"
        return ".".join(release.split(".")[:2]) if release and is_amazon_linux else None

    @property
    def leaves_types_to_template(self) -> bool:
        """EKS refuses instance types beside a template that names one, as the user's own may."""
        return self.launch_template is not None and "instance_types" not in self.model_fields_set

    def ami_type_for(self, instance_types: list[Any]) -> str:
        return self.ami_type or _AMI_TYPES[self.os, _architecture(instance_types[0])]

    def as_node_source(self, name: str) -> NodeSource:
        return replace(super().as_node_source(name), is_spot=self.spot)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        given = self.model_fields_set
        architectures = {_architecture(name) for name in known(self.instance_types) or [] if isinstance(name, str)}
        if len(architectures) > 1:
            raise Invalid("mixes ARM and x86 types, and a pool has one image. Make two pools.", "instance_types")
        if self.ami_type == "CUSTOM" and self.launch_template is None:
            raise Invalid("is required for a CUSTOM image. Give one that names the image.", "launch_template")
        for key in ("version", "release_version") if self.ami_type == "CUSTOM" else ():
            if getattr(self, key) is not None:
                raise Invalid("has no effect on a CUSTOM image, which the launch template names. Remove it.", key)
        for key, value in (known(self.labels) or {}).items():
            if len(key) > _LONGEST_LABEL or value == "":
                raise Invalid(f"EKS needs a key of at most {_LONGEST_LABEL} characters, and a value.", "labels", key)
            if key.startswith(_RESERVED_LABELS):
                raise Invalid("has a prefix that EKS reserves. Use one of your own.", "labels", key)
        clashes = [
            ("os", "ami_type"),
            ("max_unavailable", "max_unavailable_percent"),
            ("role_arn", "policies"),
            *(("launch_template", key) for key in _IN_OUR_TEMPLATE),
        ]
        for first, second in clashes:
            if {first, second} <= given:
                raise Invalid(f"cannot be set beside `{first}`. Keep one.", second)
        return self


def _architecture(instance_type: str) -> str:
    return "arm64" if _GRAVITON.match(instance_type) else "x86-64"


class FargateSelectorArgs(Args):
    """The pods that a Fargate profile selects. The short form is their namespace.

    Example:
        ```python
        firstup.FargateSelectorArgs(namespace="jobs-*", labels={"compute": "fargate"})
        ```
    """

    namespace: Word
    """The pods' namespace, which may hold the wildcards `*` and `?`."""
    labels: dict[str, Text] = Field(default_factory=dict)
    """The labels that a pod must have. By default every pod in the namespace is selected."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[FargateSelectorArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"namespace": shorthand}


class EksFargateProfileArgs(Args):
    """An EKS Fargate profile, which runs the pods that it selects on Fargate.

    Example:
        ```python
        firstup.EksFargateProfileArgs(selectors=["kube-system", "web"])
        ```
    """

    selectors: Annotated[list[FargateSelectorArgs], Field(min_length=1, max_length=5)]
    """The pods that run on Fargate. To run CoreDNS there, select `kube-system`."""
    subnet_ids: SubnetIds | None = None
    """The IDs of private subnets for the pods. The default is the node subnets of the cluster's network."""
    role_arn: Input[RoleArn] | None = None
    """The ARN of an existing pod execution role. By default firstup creates a role."""
    policies: Policies | None = None
    """More policies for the pod execution role. Each policy is an ARN or the name of an AWS-managed policy. Give a
    list, or a map with keys of your choice if an ARN is an Output."""
    tags: Tags | None = None
    """AWS tags that the profile and its role get in addition to the cluster's tags."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EksFargateProfileArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _has_one_role(self) -> Self:
        if self.role_arn is not None and self.policies:
            raise Invalid("cannot be set beside `role_arn`. Keep one.", "policies")
        return self

    def as_node_source(self, name: str) -> NodeSource:
        return NodeSource(
            name, runs_daemon_sets=False, selectors=[(one.namespace, one.labels) for one in self.selectors]
        )
