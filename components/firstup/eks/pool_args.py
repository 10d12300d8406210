"""The descriptions of a managed node pool and a Fargate profile."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

import pulumi
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstup.addons.placement import NodeSource
from firstup.aws import models
from firstup.aws.tags import require_iam_rules
from firstup.aws.values import InstanceType, SecurityGroupIds, SubnetIds, Tags
from firstup.clusters.args import PoolArgs
from firstup.eks import node_marks, volumes
from firstup.eks.user_data import prepared
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.iam import KeyArn, Policies, RoleArn
from firstup.spec.values import AnyCase, MinorVersion, Positive, Text, Version, Word, matching

if TYPE_CHECKING:
    from firstup.eks.dicts import (
        DiskArgsDict,
        EksFargateProfileArgsDict,
        EksNodePoolArgsDict,
        FargateSelectorArgsDict,
        LaunchTemplateArgsDict,
    )

_GRAVITON = re.compile(r"a1\.|[a-z]+\d+g|[a-z0-9]+-gb\d")
_AMI_TYPES = {
    ("al2023", "x86-64"): "AL2023_x86_64_STANDARD",
    ("al2023", "arm64"): "AL2023_ARM_64_STANDARD",
    ("bottlerocket", "x86-64"): "BOTTLEROCKET_x86_64",
    ("bottlerocket", "arm64"): "BOTTLEROCKET_ARM_64",
}
_IN_OUR_TEMPLATE = ("disk", "security_group_ids", "metadata_hop_limit", "user_data")
_LARGEST_DISK, _AMAZON_LINUX_GIB = 65_536, 20
_LAST_MINOR_OF_AL2 = 32


def _ami_type(given: Any) -> Any:
    """EKS writes them in capitals, but for the x."""
    return given.strip().upper().replace("-", "_").replace("X86", "x86") if isinstance(given, str) else given


def _offered_ami_type(given: str) -> str:
    if given not in (offered := models.choices("eks", "AMITypes")):
        raise ValueError(f"must be one of EKS's AMI types: {', '.join(offered)}. For a newer one, upgrade botocore.")
    return given


AmiType = Annotated[str, BeforeValidator(_ami_type), AfterValidator(_offered_ami_type)]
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
    """The volume's size in GiB. Amazon Linux needs at least 20."""
    type: Annotated[Literal["gp3", "gp2", "io1", "io2"], AnyCase] = "gp3"
    """The EBS volume type."""
    iops: Input[Positive] | None = None
    """The volume's I/O operations per second. The types `io1` and `io2` require this key, and `gp2` does not take
    it. A `gp3` volume has 3,000 by default, or as many as its `throughput` needs."""
    throughput: Input[Annotated[Positive, Field(ge=125, le=2000)]] | None = None
    """The throughput of a `gp3` volume, in MiB/s."""
    kms_key_arn: Input[KeyArn] | None = None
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
        if not isinstance(self.iops, pulumi.Output):
            volumes.require_possible(self.type, known(self.size), self.iops, known(self.throughput))
        return self

    @property
    def needed_iops(self) -> Input[int] | None:
        """EC2 limits the throughput by the IOPS, and does not raise those itself."""
        if self.iops is not None:
            return self.iops
        if isinstance(self.throughput, pulumi.Output):
            return self.throughput.apply(volumes.iops_for)  # type: ignore[arg-type]
        return volumes.iops_for(self.throughput)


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
    `launch_template`, the default is the template's instance type. With an ARM `ami_type`, it is `m6g.large`."""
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
    """The instances' user data. Amazon Linux takes a script, a cloud-config, a NodeConfig or a MIME multi-part
    document, and Bottlerocket takes TOML. Put no secret in it, because the instance can read it."""
    launch_template: LaunchTemplateArgs | None = None
    """A launch template of your own. It rules out `disk`, `security_group_ids`, `metadata_hop_limit` and
    `user_data`."""

    max_unavailable: Input[Annotated[Positive, Field(le=100)]] | None = None
    """How many nodes are updated at once. The default is 1. A number above the pool's largest size means all nodes."""
    max_unavailable_percent: Input[Annotated[Positive, Field(le=100)]] | None = None
    """The percentage of nodes that are updated at once, in place of `max_unavailable`."""
    force_update: bool = False
    """Whether a rolling update terminates a node whose pods a disruption budget still holds after 15 minutes. By
    default the update fails instead. The drain of a pool that is replaced or removed is not forced."""
    node_repair: bool = False
    """Whether EKS replaces the pool's unhealthy nodes. To detect more than a node that is not Ready, also install the
    add-on `eks-node-monitoring-agent`."""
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
    def image_family(self) -> str:
        """The start of the AMI type, such as `AL2023`."""
        return (self.ami_type or self.os.upper()).partition("_")[0]

    @property
    def is_bottlerocket(self) -> bool:
        return self.image_family == "BOTTLEROCKET"

    @property
    def chosen_instance_types(self) -> InstanceTypes:
        follows_image = "instance_types" not in self.model_fields_set and "_ARM_" in (self.ami_type or "")
        return ["m6g.large"] if follows_image else self.instance_types

    @property
    def release_minor(self) -> str | None:
        """The Kubernetes version of the pinned image. Only Amazon Linux numbers its releases by it."""
        release = known(self.release_version)
        is_amazon_linux = self.image_family.startswith("AL2")
        return ".".join(release.split(".")[:2]) if release and is_amazon_linux else None

    @property
    def leaves_types_to_template(self) -> bool:
        """EKS refuses instance types beside a template that names one, as the user's own may."""
        return self.launch_template is not None and "instance_types" not in self.model_fields_set

    def ami_type_for(self, instance_types: list[Any]) -> str:
        return self.ami_type or _AMI_TYPES[self.os, _architecture(instance_types[0])]

    def require_image_for(self, version: str | None) -> None:
        """Raises `Invalid` unless AWS has the pool's image for that Kubernetes version, if it is known."""
        if version and self.release_minor not in (None, version):
            message = (
                f"is an image for Kubernetes {self.release_minor}, and the pool is to run {version}. "
                f"Name a release of {version}, or remove the key."
            )
            raise Invalid(message, "release_version")
        if version and self.image_family == "AL2" and int(version[2:]) > _LAST_MINOR_OF_AL2:
            message = f"is Amazon Linux 2, which ends with Kubernetes 1.{_LAST_MINOR_OF_AL2}. Use an AL2023 type."
            raise Invalid(message, "ami_type")

    def as_node_source(self, name: str) -> NodeSource:
        return replace(super().as_node_source(name), is_spot=self.spot)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        given, types = self.model_fields_set, known(self.chosen_instance_types) or []
        architectures = {_architecture(name) for name in types if isinstance(name, str)}
        if len(architectures) > 1:
            raise Invalid("mixes ARM and x86 types, and a pool has one image. Make two pools.", "instance_types")
        of_image = "arm64" if "_ARM_" in (self.ami_type or "") else "x86-64"
        if self.ami_type not in (None, "CUSTOM") and architectures - {of_image}:
            message = f"is an image for {of_image}, and `instance_types` are not. Change one of the two."
            raise Invalid(message, "ami_type")
        if self.ami_type == "CUSTOM" and self.launch_template is None:
            raise Invalid("is required for a CUSTOM image. Give one that names the image.", "launch_template")
        for key in ("version", "release_version") if self.ami_type == "CUSTOM" else ():
            if getattr(self, key) is not None:
                raise Invalid("has no effect on a CUSTOM image, which the launch template names. Remove it.", key)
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

    @model_validator(mode="after")
    def _nodes_can_start(self) -> Self:
        node_marks.require_usable_labels(known(self.labels) or {})
        node_marks.require_usable_taints(self.taints)
        self.require_image_for(known(self.version))
        if self.image_family.startswith("AL2") and (known(self.disk.size) or _AMAZON_LINUX_GIB) < _AMAZON_LINUX_GIB:
            raise Invalid(
                f"is smaller than the image of Amazon Linux. Raise it to {_AMAZON_LINUX_GIB}.", "disk", "size"
            )
        if text := known(self.user_data):
            prepared(text, self.image_family)
        if self.role_arn is None:
            require_iam_rules(self.tags)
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
        if self.role_arn is None:
            require_iam_rules(self.tags)
        return self

    def as_node_source(self, name: str) -> NodeSource:
        return NodeSource(
            name, runs_daemon_sets=False, selectors=[(one.namespace, one.labels) for one in self.selectors]
        )
