"""The description of a managed node pool."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

import pulumi
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstup.addons.node_source import NodeSource
from firstup.aws import models
from firstup.aws.network_args import Zone
from firstup.aws.tags import require_iam_rules
from firstup.aws.values import InstanceType, SecurityGroupIds, SubnetIds, Tags
from firstup.clusters.args import PoolArgs
from firstup.eks import node_marks, volumes
from firstup.eks.images import architecture
from firstup.eks.user_data import prepared
from firstup.spec import Args, Input, Invalid, known
from firstup.spec.iam import KeyArn, Policies, RoleArn
from firstup.spec.values import AnyCase, MinorVersion, Positive, Version, Word, matching

if TYPE_CHECKING:
    from firstup.eks.dicts import DiskArgsDict, EksNodePoolArgsDict, LaunchTemplateArgsDict

_FOR_NODEADM = ("kubelet", "nodeadm")
_IN_OUR_TEMPLATE = (
    *("disk", "security_group_ids", "metadata_hop_limit", "user_data"),
    *("ami_id", "max_pods", *_FOR_NODEADM, "capacity_reservation"),
)
_NODEADM_KEYS = ("containerd", "featureGates", "instance", "kubelet")
_RESERVATION = r"cr-\w+|arn:[a-z-]+:resource-groups:\S+"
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
    """The EC2 instance types, which must be all ARM or all x86. firstup picks the image for their architecture and
    their GPUs. With a `launch_template`, the default is the template's instance type. With an ARM `ami_type`,
    it is `m6g.large`."""
    spot: bool = False
    """Whether the nodes are Spot Instances."""
    os: Annotated[Literal["al2023", "bottlerocket"], AnyCase] = "al2023"
    """The nodes' operating system: Amazon Linux 2023 or Bottlerocket."""
    ami_type: AmiType | None = None
    """One of the AMI types of EKS, in place of `os`. Use it for images such as `BOTTLEROCKET_x86_64_FIPS`."""
    ami_id: Input[Annotated[str, matching(r"ami-\w+", "an image's ID, like ami-0a1b2c3d")]] | None = None
    """The ID of an image of your own, built on the EKS image that `os` names. firstup tells its nodes how to join the
    cluster. Such a pool does not follow the cluster's version."""
    version: Input[MinorVersion] | None = None
    """The pool's Kubernetes minor version, which can hold the pool one minor version behind the cluster. By default the
    pool follows the cluster."""
    release_version: Input[Version] | None = None
    """The release of the node image to pin the pool to. A release of Amazon Linux must start with the pool's Kubernetes
    version."""
    subnet_ids: SubnetIds | None = None
    """The IDs of the subnets for the nodes. The default is the node subnets of the cluster's network."""
    zones: Input[Annotated[list[Input[Zone]], Field(min_length=1)]] | None = None
    """The availability zones to keep the pool to. By default the pool uses all its subnets."""
    capacity_reservation: (
        Input[Annotated[str, matching(_RESERVATION, "a reservation's ID, like cr-0a1b2c3d, or a resource group's ARN")]]
        | None
    ) = None
    """The ID of an On-Demand Capacity Reservation for the nodes, or the ARN of a resource group of them. An ID requires
    the reservation's zone in `zones`, or its subnet in `subnet_ids`."""

    max_pods: Input[Positive] | None = None
    """The most pods that a node runs. By default EKS derives the number from the addresses of the instance type."""
    kubelet: Input[dict[str, Any]] | None = None
    """Fields of the nodes' KubeletConfiguration, like `{shutdownGracePeriod: 30s}`, on Amazon Linux 2023."""
    nodeadm: Input[dict[str, Any]] | None = None
    """More of the `spec` of nodeadm's NodeConfig, like `{instance: {localStorage: {strategy: RAID0}}}`, on Amazon Linux
    2023."""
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
    """A launch template of your own. It rules out the keys that go into firstup's template, such as `ami_id`,
    `disk`, `max_pods` and `user_data`."""

    upgrade: Annotated[Literal["roll", "new-group"], AnyCase] = "roll"
    """How the pool gets a new version, image or launch template. With `roll`, EKS replaces the nodes in batches. With
    `new-group`, firstup creates a whole new node group and drains the old one, which is faster for a large pool but
    needs room for twice the nodes."""
    max_unavailable: Input[Annotated[Positive, Field(le=100)]] | None = None
    """How many nodes EKS replaces at once, in place of `max_unavailable_percent`. A number above the pool's largest
    size means all nodes."""
    max_unavailable_percent: Input[Annotated[Positive, Field(le=100)]] | None = None
    """The percentage of the nodes that EKS replaces at once. The default is 33, and a batch has at least one node."""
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
    adopt: Word | None = None
    """The name of an existing node group to take over, which keeps its own `tags` only. Remove this key to replace that
    group with one of firstup's own."""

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

    @property
    def has_custom_image(self) -> bool:
        return self.ami_id is not None or self.ami_type == "CUSTOM"

    def fixed_while_adopted(self) -> dict[str, Any]:
        """The keys that only a new node group can change."""
        keys = ("adopt", "instance_types", "spot", "os", "ami_type", "subnet_ids", "zones", "role_arn")
        template = self.launch_template.id if self.launch_template else None
        fixed = {key: getattr(self, key) for key in keys} | {"launch_template": template, "disk": self.disk.size}
        return {key: "" if value is None else value for key, value in fixed.items()}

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
        architectures = {architecture(name) for name in types if isinstance(name, str)}
        if len(architectures) > 1:
            raise Invalid("mixes ARM and x86 types, and a pool has one image. Make two pools.", "instance_types")
        of_image = "arm64" if "_ARM_" in (self.ami_type or "") else "x86-64"
        if self.ami_type not in (None, "CUSTOM") and architectures - {of_image}:
            message = f"is an image for {of_image}, and `instance_types` are not. Change one of the two."
            raise Invalid(message, "ami_type")
        if self.ami_type == "CUSTOM" and self.launch_template is None:
            raise Invalid("is required for a CUSTOM image. Give one that names the image.", "launch_template")
        for key in ("version", "release_version") if self.has_custom_image else ():
            if getattr(self, key) is not None:
                raise Invalid("has no effect on a CUSTOM image, which has its own. Remove it.", key)
        clashes = [
            ("os", "ami_type"),
            ("ami_type", "ami_id"),
            ("max_unavailable", "max_unavailable_percent"),
            ("role_arn", "policies"),
            *(("launch_template", key) for key in _IN_OUR_TEMPLATE),
        ]
        for first, second in clashes:
            if {first, second} <= given:
                raise Invalid(f"cannot be set beside `{first}`. Keep one.", second)
        return self

    @model_validator(mode="after")
    def _describes_what_it_adopts(self) -> Self:
        if self.adopt and self.role_arn is None:
            raise Invalid("is required with `adopt`. Give the group's role.", "role_arn")
        if self.adopt and self.upgrade == "new-group":
            raise Invalid("cannot replace a group that keeps its name. Remove `adopt` too, or use `roll`.", "upgrade")
        given = self.model_fields_set - ({"disk"} if self.disk.model_fields_set <= {"size"} else set())
        for key in given.intersection(_IN_OUR_TEMPLATE) if self.adopt else ():
            raise Invalid("needs a new node group. Remove `adopt` too, and firstup replaces the adopted one.", key)
        return self

    @model_validator(mode="after")
    def _settings_reach_the_nodes(self) -> Self:
        for key in self.model_fields_set.intersection(_FOR_NODEADM) if self.image_family != "AL2023" else ():
            raise Invalid("is for Amazon Linux 2023. Write this image's own settings in `user_data`.", key)
        if self.max_pods is not None and self.image_family not in ("AL2023", "BOTTLEROCKET"):
            raise Invalid("is for Amazon Linux 2023 and Bottlerocket. Set it in `user_data`.", "max_pods")
        for key in sorted((known(self.nodeadm) or {}).keys() - set(_NODEADM_KEYS)):
            raise Invalid(f"is not a part of `spec` that a pool can set: {', '.join(_NODEADM_KEYS)}.", "nodeadm", key)
        if not isinstance((known(self.nodeadm) or {}).get("kubelet", {}), dict | pulumi.Output):
            raise Invalid("must be a mapping with `config` or `flags`.", "nodeadm", "kubelet")
        if self.capacity_reservation is not None and self.spot:
            raise Invalid("holds On-Demand Instances. Remove it, or `spot`.", "capacity_reservation")
        if (known(self.capacity_reservation) or "").startswith("cr-") and not (self.zones or self.subnet_ids):
            raise Invalid("is required, since a reservation is in one zone. Name that zone.", "zones")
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
