"""The description of an EKS control plane."""

import ipaddress
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from firstup.aws.network_args import AwsNetworkArgs
from firstup.aws.values import SecurityGroupIds, Tags
from firstup.clusters.allow_list import AllowListArgs
from firstup.eks.access_args import CLUSTER_ADMIN, AccessEntryArgs
from firstup.eks.kubeconfig import KubeconfigArgs
from firstup.spec import Args, Input, Invalid, Switch, known
from firstup.spec.iam import Arn, Policies, RoleArn
from firstup.spec.ranges import require_apart
from firstup.spec.values import AnyCase, Cidr, Count, Duration, MinorVersion, Name

_PRIVATE_BLOCKS = [ipaddress.IPv4Network(block) for block in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
_EXAMPLE_BLOCKS = [ipaddress.IPv4Network(block) for block in ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24")]
_RETENTION_DAYS = (
    *(0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180),
    *(365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653),
)


def _public_range(cidr: str) -> str:
    network = ipaddress.IPv4Network(cidr)
    for kind, blocks in (("a private range", _PRIVATE_BLOCKS), ("reserved for documentation", _EXAMPLE_BLOCKS)):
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
    """Where the API server listens. `reachable: false` says that this machine cannot get there."""

    public: bool = True
    private: bool = True
    allow: Input[Annotated[list[Input[PublicCidr]], Field(min_length=1, max_length=40)]] | None = None
    """The public ranges that may reach the public endpoint. Include this machine's."""
    reachable: bool = True
    """If false, only the cloud's status is waited for, and only managed add-ons can be installed."""

    @model_validator(mode="after")
    def _nodes_can_reach_it(self) -> Self:
        if not self.private and (not self.public or self.allow is not None):
            raise Invalid("nodes need it unless the public endpoint is open to all. Set it to true.", "private")
        if not self.public and self.allow is not None:
            raise Invalid("limits the public endpoint, which is off. Remove it, or set `public`.", "allow")
        return self


class LogsArgs(Switch):
    """Control plane logs, in CloudWatch."""

    types: tuple[
        Annotated[Literal["api", "audit", "authenticator", "controller-manager", "scheduler"], AnyCase], ...
    ] = (
        "api",
        "audit",
        "authenticator",
    )
    retention_days: Input[Annotated[Count, AfterValidator(_retention)]] = 90
    """One of CloudWatch's periods; 0 is forever."""
    kms_key_arn: Input[Arn] | None = None
    """Encrypts the log group."""


class EncryptionArgs(Switch):
    """Envelope encryption with your own KMS key: `key_arn`, or else a new one. Once it is on, any change is refused."""

    key_arn: Input[Arn] | None = None
    """Of a key, or of its alias."""


class AutoModeArgs(Switch):
    """EKS Auto Mode: AWS runs nodes, DNS, networking, balancing and block storage. To turn it off, write `false`."""

    node_pools: Annotated[tuple[Annotated[Literal["general-purpose", "system"], AnyCase], ...], Field(min_length=1)] = (
        "general-purpose",
        "system",
    )
    """The built-in pools to turn on."""
    node_role_arn: Input[RoleArn] | None = None
    """An existing role, in place of a new one. A change is refused, since it would replace the cluster."""


class EksControlPlaneArgs(Args):
    version: Input[MinorVersion]
    """Kubernetes' minor version, in quotes."""
    cluster_name: Input[Name] | None = None
    """The name in AWS; by default `<name>-<stack>`. A change is refused, since it would replace the cluster."""
    network: AwsNetworkArgs = Field(default_factory=AwsNetworkArgs)
    service_cidr: Input[Annotated[Cidr, AfterValidator(_service_range)]] | None = None
    """The range of Service addresses. A change is refused, since it would replace the cluster."""
    security_group_ids: SecurityGroupIds | None = None
    """More groups for the control plane's interfaces."""
    endpoint: EndpointArgs = Field(default_factory=EndpointArgs)

    creator_is_admin: bool = True
    """Whether the identity that creates the cluster is its admin. It cannot be changed later."""
    access_entries: dict[Name, AccessEntryArgs] = Field(default_factory=dict)
    kubeconfig: KubeconfigArgs = Field(default_factory=KubeconfigArgs)
    role_arn: Input[RoleArn] | None = None
    """An existing cluster role, in place of a new one. A change is refused, since it would replace the cluster."""
    policies: Policies | None = None
    """More policies for the cluster role: ARNs, or names of AWS-managed ones."""
    permissions_boundary: Input[Arn] | None = None
    """Set on every role that firstup makes."""
    oidc_provider: bool = False
    """Make the IAM OIDC provider even if no add-on uses IRSA."""

    logs: LogsArgs | None = None
    encryption: EncryptionArgs | None = None
    auto_mode: AutoModeArgs | None = None
    deletion_protection: Input[bool] = False
    """A destroy fails before anything of the cluster goes, and EKS itself refuses to delete the control plane."""
    tags: Tags | None = None
    """On every resource, and on instances and their volumes. A change rolls the nodes."""
    gate_timeout: Duration | None = None
    """The deadline of each gate; 10m by default."""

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

    @model_validator(mode="after")
    def _someone_has_access(self) -> Self:
        seen: dict[str, str] = {}
        for name, entry in self.access_entries.items():
            if (arn := known(entry.principal_arn)) and seen.setdefault(arn, name) != name:
                message = f"is also the principal of `{seen[arn]}`, and EKS allows one entry each. Merge the two."
                raise Invalid(message, "access_entries", name, "principal_arn")
        policies = [policy for entry in self.access_entries.values() for policy in entry.policies]
        if not self.creator_is_admin and not any(one.name == CLUSTER_ADMIN and not one.namespaces for one in policies):
            message = (
                "nobody could manage the cluster. Give the deployer an access entry with `policies: [cluster-admin]`."
            )
            raise Invalid(message, "creator_is_admin")
        if self.role_arn is not None and self.policies:
            raise Invalid("firstup does not change an existing role. Drop this, or `role_arn`.", "policies")
        return self
