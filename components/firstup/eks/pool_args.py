"""The descriptions of a managed node pool and a Fargate profile."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from firstup.addons.placement import NodeSource
from firstup.aws.values import InstanceType, SecurityGroupIds, SubnetIds, Tags
from firstup.clusters.args import PoolArgs
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.iam import Arn, Policies, RoleArn
from firstup.spec.values import AnyCase, MinorVersion, Positive, Text, Version, Word, matching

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
    """The volume that holds images and pods' files; always encrypted. Short form: its size in GiB."""

    size: Input[Annotated[Positive, Field(le=_LARGEST_DISK)]] = 50
    """In GiB."""
    type: Annotated[Literal["gp3", "gp2", "io1", "io2"], AnyCase] = "gp3"
    iops: Input[Positive] | None = None
    throughput: Input[Annotated[Positive, Field(ge=125, le=2000)]] | None = None
    """In MiB/s, for gp3."""
    kms_key_arn: Input[Arn] | None = None
    """By default the account's EBS key."""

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
    """Your own launch template, in place of the one that firstup makes."""

    id: Input[Annotated[str, matching(r"lt-\w+", "a launch template's ID, like lt-0a1b2c3d")]]
    version: Input[Positive]


class EksNodePoolArgs(PoolArgs):
    instance_types: InstanceTypes = Field(default_factory=_general_purpose)
    """All ARM or all x86; the image follows. By default `m6i.large`, or your `launch_template`'s."""
    spot: bool = False
    os: Annotated[Literal["al2023", "bottlerocket"], AnyCase] = "al2023"
    ami_type: AmiType | None = None
    """One of EKS's AMI types, in place of `os`; for GPUs, say."""
    version: Input[MinorVersion] | None = None
    """Holds the pool one minor back. By default it follows the cluster."""
    release_version: Input[Version] | None = None
    """Pins the image's release. One of Amazon Linux starts with the pool's Kubernetes version."""
    subnet_ids: SubnetIds | None = None
    """By default the network's."""

    disk: DiskArgs = Field(default_factory=DiskArgs)
    security_group_ids: SecurityGroupIds | None = None
    """Beside the cluster's own group."""
    metadata_hop_limit: Input[Annotated[Positive, Field(le=64)]] = 1
    """IMDSv2 is always required. At 1, pods cannot borrow the node's role."""
    user_data: Input[str] | None = None
    """MIME multi-part, or TOML for Bottlerocket. Not for secrets: the instance can read it."""
    launch_template: LaunchTemplateArgs | None = None

    max_unavailable: Input[Annotated[Positive, Field(le=100)]] | None = None
    """Nodes updated at once; 1 by default."""
    max_unavailable_percent: Input[Annotated[Positive, Field(le=100)]] | None = None
    """The same, as a share."""
    role_arn: Input[RoleArn] | None = None
    """An existing node role, in place of a new one."""
    policies: Policies | None = None
    """More policies for the node role: ARNs, or names of AWS-managed ones."""
    tags: Tags | None = None
    """Beside the cluster's."""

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
    """Pods in a namespace, which may hold `*` and `?`. Short form: the namespace."""

    namespace: Word
    labels: dict[str, Text] = Field(default_factory=dict)

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"namespace": shorthand}


class EksFargateProfileArgs(Args):
    selectors: Annotated[list[FargateSelectorArgs], Field(min_length=1, max_length=5)]
    """The pods that run on Fargate. CoreDNS needs `kube-system`."""
    subnet_ids: SubnetIds | None = None
    """Private subnets; by default the network's."""
    role_arn: Input[RoleArn] | None = None
    """An existing pod execution role, in place of a new one."""
    policies: Policies | None = None
    tags: Tags | None = None

    @model_validator(mode="after")
    def _has_one_role(self) -> Self:
        if self.role_arn is not None and self.policies:
            raise Invalid("cannot be set beside `role_arn`. Keep one.", "policies")
        return self

    def as_node_source(self, name: str) -> NodeSource:
        return NodeSource(
            name, runs_daemon_sets=False, selectors=[(one.namespace, one.labels) for one in self.selectors]
        )
