"""The descriptions of a kubeadm cluster's hosts."""

import ipaddress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstup.aws.network_args import AwsNetworkArgs
from firstup.aws.values import InstanceType, SecurityGroupIds, Tags
from firstup.clusters.allow_list import AllowListArgs
from firstup.spec import Args, Input, Invalid, Switch
from firstup.spec.scheduling import Labels, TaintArgs
from firstup.spec.spelling import normalized_key
from firstup.spec.values import AnyCase, Cidr, Count, Positive, Word, matching
from firstup.ssh.args import HostKey, Port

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
    """A host that you have. Short form: its address."""

    address: Input[Ipv4]
    """At which the other hosts reach it."""
    public_address: Input[Ipv4] | None = None
    """For SSH and the endpoint's records, if they need another."""
    port: Port = 22
    """Of SSH."""
    host_key: Input[HostKey] | None = None
    """Its public key, like `ssh-ed25519 AAAA...`. By default it is pinned on first contact."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"address": shorthand}


Hosts = Annotated[
    dict[ShortName, HostArgs],
    Field(max_length=_MAX_HOSTS),
    BeforeValidator(_named, json_schema_input_type=dict[str, HostArgs] | list[HostArgs]),
]


class KubeadmPoolArgs(Args):
    """Hosts of one kind: `size` new instances, or the `hosts` that you have. Short form: the size."""

    size: Annotated[Count, Field(le=_MAX_HOSTS)] | None = None
    """On EC2. By default 1 controller, and 2 workers."""
    instance_type: Input[InstanceType] = "m6i.large"
    """On EC2. A change is refused unless the run replaces an instance."""
    ami: Input[Ami] | None = None
    """On EC2, in place of `ec2.ami`."""
    disk_size: Input[Positive] = 50
    """On EC2, in GiB."""
    hosts: Hosts | None = None
    """By the name of its Node. A list is named after the addresses."""
    labels: Labels = Field(default_factory=dict)
    """Kubernetes labels of the nodes."""
    taints: list[TaintArgs] | None = None
    """Kubernetes taints of the nodes. Controllers have the usual one by default, if there are workers."""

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
    """A small public instance, through which SSH reaches the others. Short form: `false`, inside the VPC."""

    allow: Annotated[list[Input[Cidr]], Field(min_length=1)] | None = None
    """Who may connect to it, or without it to the hosts. By default anyone; without it, private ranges."""
    instance_type: Input[InstanceType] | None = None
    """By default t3.micro, or t4g.micro on arm64."""


class Ec2Args(Args):
    """Where new instances go. They are private, and spread over the network's zones."""

    network: AwsNetworkArgs = Field(default_factory=AwsNetworkArgs)
    ami: Input[Ami] | None = None
    """By default Canonical's latest Ubuntu 24.04. A change is refused unless the run replaces an instance."""
    architecture: Annotated[Literal["amd64", "arm64"], AnyCase] = "amd64"
    """Of the default image."""
    bastion: BastionArgs = Field(default_factory=BastionArgs)
    """Left out if there is an `ssh.jump`."""
    instance_profile: Input[Word] | None = None
    """The name of an IAM instance profile for the nodes. By default they have no AWS rights."""
    security_group_ids: SecurityGroupIds | None = None
    """More groups for the nodes, such as for NodePorts or another CNI's ports."""
    tags: Tags = Field(default_factory=dict)
