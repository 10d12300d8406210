"""The descriptions of a kubeadm cluster's hosts."""

import ipaddress
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstup.aws.network_args import AwsNetworkArgs
from firstup.aws.values import InstanceType, SecurityGroupIds, Tags
from firstup.clusters.allow_list import AllowListArgs
from firstup.spec import Args, Input, Invalid, Switch
from firstup.spec.scheduling import Labels, TaintArgs
from firstup.spec.spelling import normalized_key
from firstup.spec.values import AnyCase, Cidr, Count, Positive, Word, matching
from firstup.ssh.args import HostKey, Port

if TYPE_CHECKING:
    from firstup.kubeadm.dicts import BastionArgsDict, Ec2ArgsDict, HostArgsDict, KubeadmPoolArgsDict

_MAX_HOSTS = 250


def _ipv4(text: str) -> str:
    try:
        address = ipaddress.IPv4Address(text.strip())
    except ValueError:
        raise ValueError("must be an IPv4 address, like 10.0.0.11.") from None
    if address.is_loopback or address.is_unspecified or address.is_multicast:
        raise ValueError("must be an address at which the other hosts reach this one.")
    return str(address)


def _address_of(host: Any) -> Any:
    if isinstance(host, dict):
        host = next((value for key, value in host.items() if normalized_key(str(key)) == "address"), None)
    return host.strip() if isinstance(host, str) else host


def _named(given: Any) -> Any:
    if not isinstance(given, list):
        return given
    addresses = [_address_of(host) for host in given]
    if not all(isinstance(address, str) for address in addresses):
        raise ValueError("must list plain addresses. For Outputs, give each host a name: {'a': address}.")
    if len(set(addresses)) < len(addresses):
        raise ValueError("names one address twice. Remove the repeat.")
    return {f"host-{str(address).replace('.', '-')}": host for address, host in zip(addresses, given, strict=True)}


Ipv4 = Annotated[str, AfterValidator(_ipv4)]
Ami = Annotated[str, matching(r"ami-\w+", "an image's ID, like ami-0a1b2c3d")]
ShortName = Annotated[
    str,
    matching(
        r"[a-z0-9]([a-z0-9-]{0,34}[a-z0-9])?", "up to 36 lower-case letters, digits and -, as part of a Node's name"
    ),
]


class HostArgs(Args):
    """An existing host that joins a kubeadm cluster. The short form is the host's address.

    Example:
        ```python
        firstup.HostArgs(address="10.0.0.11", public_address="203.0.113.11")
        ```
    """

    address: Input[Ipv4]
    """The IPv4 address at which the other hosts reach this host."""
    public_address: Input[Ipv4] | None = None
    """The IPv4 address for SSH and for the endpoint's DNS records. The default is `address`."""
    port: Port = 22
    """The host's SSH port."""
    host_key: Input[HostKey] | None = None
    """The host's public SSH key, like `ssh-ed25519 AAAA...`. By default firstup pins the key that it sees on first
    contact."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[HostArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"address": shorthand}


Hosts = Annotated[
    dict[ShortName, HostArgs],
    Field(max_length=_MAX_HOSTS),
    BeforeValidator(_named, json_schema_input_type=dict[str, HostArgs] | list[HostArgs]),
]


class KubeadmPoolArgs(Args):
    """The controllers or one pool of workers in a kubeadm cluster: `size` new EC2 instances, or existing `hosts`.

    The short form is the size, or a list of hosts.

    Example:
        ```python
        firstup.KubeadmPoolArgs(size=3, instance_type="m6i.xlarge")
        ```
    """

    size: Annotated[Count, Field(le=_MAX_HOSTS)] | None = None
    """The number of EC2 instances. The default is 1 for the controllers, and 2 for a pool of workers."""
    instance_type: Input[InstanceType] | None = None
    """The EC2 instance type. The default is `m6i.large`, or `m6g.large` if `ec2.architecture` is arm64 and the pool has
    no `ami`. firstup refuses a change unless the same run replaces an instance."""
    ami: Input[Ami] | None = None
    """The ID of the image for this pool's EC2 instances. The default is `ec2.ami`."""
    disk_size: Input[Positive] = 50
    """The size of each EC2 instance's disk, in GiB."""
    hosts: Hosts | None = None
    """Existing hosts, each under the name of its Kubernetes Node. If you give a list, the Nodes are named after the
    hosts' addresses."""
    labels: Labels = Field(default_factory=dict)
    """The Kubernetes labels of the pool's nodes."""
    taints: list[TaintArgs] | None = None
    """The Kubernetes taints of the pool's nodes. By default the controllers have the usual control plane taint if the
    cluster has workers."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[KubeadmPoolArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"hosts": shorthand} if isinstance(shorthand, list) else {"size": shorthand}

    @model_validator(mode="after")
    def _new_or_existing(self) -> Self:
        for key in ("size", "instance_type", "ami", "disk_size"):
            if self.hosts is not None and key in self.model_fields_set:
                raise Invalid("describes new instances, but `hosts` existing ones. Keep one kind.", key)
        return self


class BastionArgs(Switch, AllowListArgs):
    """A small public EC2 instance through which SSH reaches the other instances.

    The short form `false` leaves the bastion out, for when Pulumi runs inside the VPC.

    Example:
        ```python
        firstup.BastionArgs(allow=["198.51.100.0/24"])
        ```
    """

    allow: Annotated[list[Input[Cidr]], Field(min_length=1)] | None = None
    """The address ranges that may connect over SSH to the bastion or, with no bastion, to the hosts. By default anyone
    may connect to a bastion, and only private ranges to the hosts."""
    instance_type: Input[InstanceType] | None = None
    """The bastion's EC2 instance type. The default is `t3.micro`, or `t4g.micro` on arm64."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[BastionArgsDict]) -> None: ...


class Ec2Args(Args):
    """Where the new instances of a kubeadm cluster go. They are private, and spread over the network's zones.

    Example:
        ```python
        firstup.Ec2Args(network={"zone_count": 2}, bastion=False)
        ```
    """

    network: AwsNetworkArgs = Field(default_factory=AwsNetworkArgs)
    """The instances' VPC. By default firstup creates a VPC in three zones."""
    ami: Input[Ami] | None = None
    """The ID of the instances' image. The default is Canonical's latest Ubuntu 24.04. firstup refuses a change unless
    the same run replaces an instance."""
    architecture: Annotated[Literal["amd64", "arm64"], AnyCase] | None = None
    """The CPU architecture of the default instance types. The default is that of the instance types that share `ami`,
    or else amd64. The default image always follows each instance's type."""
    bastion: BastionArgs = Field(default_factory=BastionArgs)
    """The public instance through which SSH reaches the other instances. firstup leaves it out if `ssh.jump` is set."""
    instance_profile: Input[Word] | None = None
    """The name of an IAM instance profile for the nodes. By default the nodes have no AWS permissions."""
    metadata_hop_limit: Annotated[Positive, Field(le=64)] = 1
    """How many network hops a reply from a node's instance metadata service may take. With 1, only pods on the host's
    network can use `instance_profile`. With 2, or 3 under Cilium, every pod can."""
    security_group_ids: SecurityGroupIds | None = None
    """The IDs of more security groups for the nodes, such as one that opens NodePorts or the ports of another CNI."""
    tags: Tags = Field(default_factory=dict)
    """AWS tags for the instances and the other resources that firstup creates for them."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[Ec2ArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _hosts_reach_the_internet(self) -> Self:
        if self.network.nat == "none":
            raise Invalid("cannot be `none`: the hosts download packages and images. Use `single`.", "network", "nat")
        return self
