"""The programs whose AWS resources are judged: all that are shipped, and some that use the remaining options."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from firstup_sandbox.plugins.values import merge
from tests.support.sandbox import REPOSITORY

_ROLE = "arn:aws:iam::123456789012:role/developer"
_KEY = "arn:aws:kms:eu-west-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
_SUBNETS = ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]


@dataclass(frozen=True)
class Program:
    name: str
    folder: Path
    config: dict

    def changed(self, name=None, /, **cluster):
        """A value of None drops its key."""
        return Program(name or self.name, self.folder, _tidy(merge(self.config, {"firstup:cluster": cluster})))


def _tidy(value):
    return {key: _tidy(each) for key, each in value.items() if each is not None} if isinstance(value, dict) else value


def _read(name, stack_file):
    config = yaml.safe_load(stack_file.read_text())["config"]
    project = yaml.safe_load(stack_file.with_name("Pulumi.yaml").read_text())["name"]
    own = {key: key.replace(f"{project}:", "test:") for key in config if key != "firstup:cluster"}  # the mocks' project
    return Program(name, stack_file.parent, {own.get(key, key): value for key, value in config.items()})


def described(label, **cluster):
    return Program(label, REPOSITORY, {"aws:region": "eu-west-1", "firstup:cluster": cluster})


STACKS = {(name := file.name.split(".")[1]): _read(name, file) for file in sorted(REPOSITORY.glob("Pulumi.*.yaml"))}
# The shipped stack names no zone, and Route 53's calls are to be judged too.
STACKS["kubeadm"] = STACKS["kubeadm"].changed(
    endpoint={"name": "k8s.example.com", "dns": {"backend": "route53", "zone": "example.com"}}
)
EXAMPLES = [_read(file.parent.name, file) for file in sorted(REPOSITORY.glob("examples/*/Pulumi.*.yaml"))]

# Every AWS type that the EKS stack leaves out.
EXTRAS = described(
    "extras",
    kind="eks",
    name="extras",
    version="1.33",
    network={"zone_count": 2, "nat": "single", "ipv6": True},
    service_cidr="172.21.0.0/16",
    logs=True,
    encryption=True,
    access_entries={
        "developers": {"principal_arn": _ROLE, "groups": ["dev"], "policies": [{"name": "edit", "namespaces": ["web"]}]}
    },
    node_pools={"system": {"size": 1, "os": "bottlerocket", "disk": {"size": 30, "iops": 4000, "throughput": 200}}},
    fargate_profiles={"jobs": {"selectors": [{"namespace": "jobs", "labels": {"run": "fargate"}}]}},
    addons={
        "aws-ebs-csi-driver": {"identity": {"mode": "irsa"}},
        "aws-load-balancer-controller": {},
        "coredns": {"values": {"replicaCount": 1}},
    },
    tags={"team": "platform"},
)

# Karpenter's resources, in a VPC with IPv6 and no NAT.
PRIVATE = described(
    "private",
    kind="eks",
    name="private",
    version="1.34",
    ip_family="ipv6",
    network={"zone_count": 2, "nat": "none"},
    security_group_rules={"vpn": {"ports": 443, "cidr": "10.8.0.0/16"}},
    fargate_profiles={"system": {"selectors": ["kube-system"]}},
    addon_owner="bootstrap",
    addons={
        "karpenter": {},
        "cluster-autoscaler": {},
        "external-secrets": {"secrets": ["a/*"], "namespace": "kube-system"},
    },
    workload_identities={"web": {"namespace": "web", "service_account": "web", "policies": ["ReadOnlyAccess"]}},
    tags={"team": "platform"},
)

# What a later `up` might change without replacing anything.
EKS_CHANGES = {
    "version": "1.34",
    "endpoint": {"allow": ["198.18.7.0/24"]},
    "logs": {"retention_days": 30},
    "access_entries": {"developers": {"groups": ["ops"]}},
    "node_pools": {"system": {"size": 2, "labels": {"tier": "system"}}},
    "addons": {"coredns": {"values": {"replicaCount": 2}}},
    "tags": {"team": None, "owner": "shop"},
}
KUBEADM_CHANGES = {"endpoint": {"allow": ["203.0.113.0/24"]}, "ec2": {"tags": {"managed-by": None, "owner": "shop"}}}

_LONGEST = "a" * 63
OPTIONS = [
    EXTRAS,
    PRIVATE,
    PRIVATE.changed("private-long", name=_LONGEST),
    described("own-pools", kind="eks", name="own", version="1.34", auto_mode={"node_pools": []}),
    described("auto", kind="eks", name="auto", version="1.34", auto_mode=True, endpoint={"public": False}),
    described(
        "existing",
        kind="eks",
        name="existing",
        version="1.34",
        network={"subnet_ids": _SUBNETS},
        auto_mode=False,
        security_group_ids=["sg-0a1b2c3d"],
        permissions_boundary="arn:aws:iam::123456789012:policy/boundary",
        logs={"types": ["controller-manager", "scheduler"], "retention_days": 0, "kms_key_arn": _KEY},
        encryption={"key_arn": _KEY},
        access_entries={"nodes": {"principal_arn": _ROLE, "type": "EC2_LINUX"}},
        node_pools={
            "own": {"launch_template": {"id": "lt-0a1b2c3d", "version": 2}, "ami_type": "CUSTOM", "role_arn": _ROLE},
            "image": {"ami_id": "ami-0a1b2c3d", "capacity_reservation": "cr-0a1b2c3d", "subnet_ids": _SUBNETS[:1]},
            "empty": {
                "size": 0,
                "security_group_ids": ["sg-0a1b2c3d"],
                "user_data": "${HOME}",
                "disk": {"type": "io2", "iops": 1000, "kms_key_arn": _KEY},
                "taints": ["spot:PreferNoSchedule", "drain=now:NoExecute"],
            },
        },
    ),
    EXTRAS.changed("long", name=_LONGEST, node_pools={_LONGEST: {}}, fargate_profiles={"f" * 63: {"selectors": ["f"]}}),
    described(
        "internal",
        kind="kubeadm",
        name="internal",
        version="1.34.3",
        controllers=3,
        endpoint={"internal": True},
        ec2={"network": {"subnet_ids": _SUBNETS}, "bastion": False, "instance_profile": "nodes"},
    ),
    STACKS["kubeadm"].changed("sg", name="sg", endpoint={"allow": ["203.0.113.0/24"]}),
    STACKS["kubeadm"].changed("long-hosts", name="a" * 36, node_pools={"w" * 30: 1}),
]

ALL = [*STACKS.values(), *EXAMPLES, *OPTIONS]
