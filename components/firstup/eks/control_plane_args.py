"""The description of an EKS control plane."""

import ipaddress
from typing import TYPE_CHECKING, Annotated, Literal, Self, Unpack

from pydantic import AfterValidator, Field, model_validator

from firstup.aws.network_args import AwsNetworkArgs
from firstup.aws.tags import require_iam_rules
from firstup.aws.values import SecurityGroupIds, Tags
from firstup.clusters.allow_list import AllowListArgs
from firstup.eks.access_args import CLUSTER_ADMIN, AccessEntryArgs
from firstup.eks.kubeconfig import KubeconfigArgs
from firstup.eks.rule_args import SecurityGroupRuleArgs
from firstup.spec import Args, Input, Invalid, Switch, known
from firstup.spec.iam import KeyArn, Policies, PolicyArn, RoleArn
from firstup.spec.ranges import require_apart
from firstup.spec.values import AnyCase, Cidr, Count, Duration, MinorVersion, Name

if TYPE_CHECKING:
    from firstup.eks.dicts import (
        AutoModeArgsDict,
        EksControlPlaneArgsDict,
        EncryptionArgsDict,
        EndpointArgsDict,
        LogsArgsDict,
    )

NO_ROUTE_FOR_AUTO_MODE = "makes subnets with no route out, in which Auto Mode would start its nodes. Remove it."

_PRIVATE_BLOCKS = [ipaddress.IPv4Network(block) for block in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
_EXAMPLE_BLOCKS = [ipaddress.IPv4Network(block) for block in ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24")]
_SPECIAL_BLOCKS = [
    ipaddress.IPv4Network(block) for block in ("100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3")
]
_RETENTION_DAYS = (
    *(0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180),
    *(365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653),
)


def _public_range(cidr: str) -> str:
    network = ipaddress.IPv4Network(cidr)
    refused = {
        "a private range": _PRIVATE_BLOCKS,
        "reserved for documentation": _EXAMPLE_BLOCKS,
        "a reserved range": _SPECIAL_BLOCKS,
    }
    for kind, blocks in refused.items():
        if any(map(network.subnet_of, blocks)):
            raise ValueError(f"is {kind}, which EKS refuses here. List the public addresses that callers come from.")
    return cidr


PublicCidr = Annotated[Cidr, AfterValidator(_public_range)]


def _service_range(cidr: str) -> str:
    network = ipaddress.IPv4Network(cidr)
    if not (12 <= network.prefixlen <= 24 and any(network.subnet_of(block) for block in _PRIVATE_BLOCKS)):
        raise ValueError("must be between /12 and /24, within 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16.")
    return cidr


def _retention(days: int) -> int:
    if days not in _RETENTION_DAYS:
        raise ValueError(f"must be one of CloudWatch's periods: {', '.join(map(str, _RETENTION_DAYS))} (0 is forever).")
    return days


class EndpointArgs(AllowListArgs):
    """Where the API server of an EKS cluster listens, and who may connect to it.

    Example:
        ```python
        firstup.EndpointArgs(public=False)
        ```
    """

    public: bool = True
    """Whether the API server has an endpoint on the internet."""
    private: bool = True
    """Whether the API server has an endpoint inside the VPC. Nodes need it unless the public endpoint is open to
    all."""
    allow: Input[Annotated[list[Input[PublicCidr]], Field(min_length=1, max_length=40)]] | None = None
    """The public address ranges that may connect to the public endpoint. Include the address of the machine that runs
    Pulumi. By default anyone may connect."""
    reachable: bool = True
    """Whether the machine that runs Pulumi can connect to the API server. If it is false, firstup waits only for the
    statuses that EKS reports, and can install only managed add-ons."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EndpointArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _nodes_can_reach_it(self) -> Self:
        if not self.private and (not self.public or self.allow is not None):
            raise Invalid("nodes need it unless the public endpoint is open to all. Set it to true.", "private")
        if not self.public and self.allow is not None:
            raise Invalid("limits the public endpoint, which is off. Remove it, or set `public`.", "allow")
        return self


class LogsArgs(Switch):
    """The logs that an EKS control plane sends to CloudWatch. The short form is `true` or `false`.

    Example:
        ```python
        firstup.LogsArgs(types=["api", "audit"], retention_days=365)
        ```
    """

    types: tuple[
        Annotated[Literal["api", "audit", "authenticator", "controller-manager", "scheduler"], AnyCase], ...
    ] = (
        "api",
        "audit",
        "authenticator",
    )
    """The kinds of log to send."""
    retention_days: Input[Annotated[Count, AfterValidator(_retention)]] = 90
    """How many days CloudWatch keeps the logs. The number must be one of CloudWatch's retention periods, and 0 keeps
    the logs forever."""
    kms_key_arn: Input[KeyArn] | None = None
    """The ARN of a KMS key that encrypts the log group."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[LogsArgsDict]) -> None: ...


class EncryptionArgs(Switch):
    """Envelope encryption of an EKS cluster with a KMS key of your own. The short form is `true` or `false`.

    Once encryption is on, firstup refuses any change to it.

    Example:
        ```python
        firstup.EncryptionArgs(key_arn="arn:aws:kms:eu-west-1:111122223333:alias/shop")
        ```
    """

    key_arn: Input[KeyArn] | None = None
    """The ARN of a KMS key, or of the key's alias. By default firstup creates a key."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EncryptionArgsDict]) -> None: ...


class AutoModeArgs(Switch):
    """EKS Auto Mode, in which AWS runs the nodes, DNS, networking, load balancing and block storage.

    The short form is `true` or `false`. To turn Auto Mode off, write `false` instead of removing the key.

    Example:
        ```python
        firstup.AutoModeArgs(node_pools=["general-purpose"])
        ```
    """

    node_pools: tuple[Annotated[Literal["general-purpose", "system"], AnyCase], ...] = ("general-purpose", "system")
    """The built-in node pools of Auto Mode to turn on. With an empty list, `EksCluster` creates the NodeClass `firstup`
    for NodePools of your own."""
    node_role_arn: Input[RoleArn] | None = None
    """The ARN of an existing IAM role for the nodes. By default firstup creates a role. firstup refuses a change,
    because the change would replace the cluster."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[AutoModeArgsDict]) -> None: ...


class EksControlPlaneArgs(Args):
    """The arguments of the `EksControlPlane` component: an EKS cluster without its pools and add-ons.

    Example:
        ```python
        firstup.EksControlPlaneArgs(version="1.36", logs=True)
        ```
    """

    version: Input[MinorVersion]
    """The Kubernetes minor version, in quotes, like `"1.36"`."""
    cluster_name: Input[Name] | None = None
    """The cluster's name in AWS. The default is `<name>-<stack>`. firstup refuses a change, because the change would
    replace the cluster."""
    adopt: bool = False
    """Whether to take over the existing cluster named `cluster_name`. Such a cluster gets no add-on by default, and
    firstup leaves its log group alone. `firstup adopt` writes this key, and firstup refuses a change."""
    network: AwsNetworkArgs = Field(default_factory=AwsNetworkArgs)
    """The cluster's VPC. By default firstup creates a VPC in three zones."""
    service_cidr: Input[Annotated[Cidr, AfterValidator(_service_range)]] | None = None
    """The address range of Kubernetes Services. By default EKS chooses it. firstup refuses a change, because the change
    would replace the cluster."""
    security_group_ids: SecurityGroupIds | None = None
    """The IDs of more security groups for the control plane's network interfaces."""
    security_group_rules: dict[Name, SecurityGroupRuleArgs] = Field(default_factory=dict)
    """More traffic that may reach the control plane and the nodes, each rule under a name of your choice."""
    ip_family: Annotated[Literal["ipv4", "ipv6"], AnyCase] = "ipv4"
    """Whether pods and Services have IPv4 or IPv6 addresses. firstup refuses a change, because the change would replace
    the cluster."""
    endpoint: EndpointArgs = Field(default_factory=EndpointArgs)
    """Where the API server listens, and who may connect to it."""

    authentication_mode: Annotated[Literal["API", "API_AND_CONFIG_MAP", "CONFIG_MAP"], AnyCase] | None = None
    """Whether the cluster takes its users from access entries, from the `aws-auth` ConfigMap, or from both. The default
    is `API`, which means access entries alone. EKS can change the mode only towards `API`."""
    creator_is_admin: bool = True
    """Whether the IAM identity that creates the cluster is its administrator. This cannot be changed once the cluster
    exists."""
    access_entries: dict[Name, AccessEntryArgs] = Field(default_factory=dict)
    """The other IAM principals that may use the cluster, each under a name of your choice."""
    kubeconfig: KubeconfigArgs = Field(default_factory=KubeconfigArgs)
    """How the cluster's kubeconfig authenticates."""
    role_arn: Input[RoleArn] | None = None
    """The ARN of an existing IAM role for the cluster. By default firstup creates a role. firstup refuses a change,
    because the change would replace the cluster."""
    policies: Policies | None = None
    """More policies for the cluster's IAM role. Each policy is an ARN or the name of an AWS-managed policy. Give a
    list, or a map with keys of your choice if an ARN is an Output."""
    permissions_boundary: Input[PolicyArn] | None = None
    """The ARN of a permissions boundary, which firstup sets on every IAM role that it creates."""
    oidc_provider: bool = False
    """Whether to create the cluster's IAM OIDC provider even if no add-on uses IRSA."""

    logs: LogsArgs | None = None
    """The control plane logs to send to CloudWatch. By default none are sent."""
    encryption: EncryptionArgs | None = None
    """Envelope encryption with a KMS key of your own. It is off by default."""
    auto_mode: AutoModeArgs | None = None
    """EKS Auto Mode, in which AWS runs the nodes. It is off by default."""
    upgrade_policy: Annotated[Literal["standard", "extended"], AnyCase] | None = None
    """What EKS does when the standard support for the cluster's version ends. With `standard`, EKS upgrades the control
    plane. With `extended`, which is the default of EKS, the cluster keeps its version at a higher price."""
    zonal_shift: bool | None = None
    """Whether Amazon Application Recovery Controller may move the cluster's traffic away from an impaired zone. It is
    off by default. To turn it off again, write `false` instead of removing the key."""
    deletion_protection: Input[bool] = False
    """Whether `pulumi destroy` fails before it deletes any part of the cluster. EKS itself then also refuses to delete
    the control plane."""
    tags: Tags | None = None
    """AWS tags for every resource, and for the instances and their volumes. A change replaces the nodes in a rolling
    update. IAM takes only letters, digits, spaces and `_.:/=+-@` in a tag."""
    gate_timeout: Duration | None = None
    """How long each gate waits before it fails. The default is 10 minutes."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EksControlPlaneArgsDict]) -> None: ...

    @property
    def is_auto(self) -> bool:
        return self.auto_mode is not None and self.auto_mode.enabled

    @model_validator(mode="after")
    def _network_suits_eks(self) -> Self:
        network = self.network
        if network.is_existing:
            key = "control_plane_subnet_ids" if network.control_plane_subnet_ids else "subnet_ids"
            if len(known(getattr(network, key)) or "unknown") < 2:
                raise Invalid("EKS needs subnets in two zones. Add one.", "network", key)
        elif network.size < 2:
            raise Invalid("EKS needs two zones. Add one.", "network", "zones" if network.zones else "zone_count")
        else:
            require_apart({("network", "cidr"): network.cidr, ("service_cidr",): self.service_cidr})
        return self

    @property
    def has_own_auto_pools(self) -> bool:
        return self.auto_mode is not None and self.is_auto and not self.auto_mode.node_pools

    @model_validator(mode="after")
    def _addresses_and_routes_suit_it(self) -> Self:
        network = self.network
        if self.ip_family == "ipv6" and self.service_cidr is not None:
            raise Invalid("is an IPv4 range, and EKS chooses that of an IPv6 cluster. Remove it.", "service_cidr")
        if self.ip_family == "ipv6" and "ipv6" in network.model_fields_set and not network.ipv6:
            raise Invalid("is false, and `ip_family: ipv6` needs it. Remove it.", "network", "ipv6")
        if network.nat == "none" and not self.endpoint.private:
            raise Invalid("is the only way to the API for nodes with no NAT. Set it to true.", "endpoint", "private")
        return self

    @model_validator(mode="after")
    def _describes_what_it_adopts(self) -> Self:
        if not self.adopt:
            return self
        needed: dict[str, object] = {
            "cluster_name": isinstance(self.cluster_name, str) or None,
            "role_arn": self.role_arn,
            "authentication_mode": self.authentication_mode,
            "network": self.network.is_existing or None,
        }
        for key in (key for key, value in needed.items() if value is None):
            raise Invalid("must say what the adopted cluster has, as plain text. `firstup adopt` writes it.", key)
        for key in sorted({"retention_days", "kms_key_arn"} & (self.logs.model_fields_set if self.logs else set())):
            raise Invalid("is for the log group, which firstup leaves alone on an adopted cluster.", "logs", key)
        return self

    @model_validator(mode="after")
    def _auto_mode_can_start_nodes(self) -> Self:
        if not (self.auto_mode and self.is_auto):
            return self
        if self.network.control_plane_cidrs:
            raise Invalid(NO_ROUTE_FOR_AUTO_MODE, "network", "control_plane_cidrs")
        role = known(self.auto_mode.node_role_arn)
        for name, entry in self.access_entries.items():
            if role and known(entry.principal_arn) == role:
                message = "is the role of Auto Mode's nodes, for which EKS makes an entry itself. Remove this one."
                raise Invalid(message, "access_entries", name, "principal_arn")
        return self

    @model_validator(mode="after")
    def _tags_suit_what_gets_them(self) -> Self:
        if self.role_arn is None or self.oidc_provider or (self.logs and self.logs.enabled):
            require_iam_rules(self.tags)
        return self

    @model_validator(mode="after")
    def _someone_has_access(self) -> Self:
        if self.authentication_mode == "CONFIG_MAP" and (self.access_entries or self.is_auto):
            what = "Auto Mode" if self.is_auto else "`access_entries`"
            raise Invalid(f"rules out {what}. Use API_AND_CONFIG_MAP.", "authentication_mode")
        seen: dict[str, str] = {}
        for name, entry in self.access_entries.items():
            if (arn := known(entry.principal_arn)) and seen.setdefault(arn, name) != name:
                message = f"is also the principal of `{seen[arn]}`, and EKS allows one entry each. Merge the two."
                raise Invalid(message, "access_entries", name, "principal_arn")
        policies = [policy for entry in self.access_entries.values() for policy in entry.policies]
        has_admin = any(one.name == CLUSTER_ADMIN and not one.namespaces for one in policies)
        if not (self.creator_is_admin or has_admin or self.adopt):
            message = (
                "nobody could manage the cluster. Give the deployer an access entry with `policies: [cluster-admin]`."
            )
            raise Invalid(message, "creator_is_admin")
        if self.role_arn is not None and self.policies:
            raise Invalid("firstup does not change an existing role. Drop this, or `role_arn`.", "policies")
        return self
