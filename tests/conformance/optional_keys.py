"""EKS clusters that, between them, give every optional key a value that is not its default."""

import fnmatch
import json
from typing import get_args, get_origin

import boto3

from firstup.eks.args import EksClusterArgs
from firstup.spec import Args

# These reach no AWS resource of their own, but a gate, a kubeconfig, a chart or the order.
BESIDE_AWS = (
    *("*timeout", "kubeconfig", "kubeconfig.*", "teardown", "teardown.*", "endpoint.reachable"),
    *("addon_owner", "annotations", "addons.*.chart*", "addons.*.ready*"),
    *(f"addons.*.{key}" for key in ("form", "manifests", "image", "phase", "needs", "provides", "owns_balancers")),
    *("addons.*.release_name", "addons.*.values_files"),
    *("addons.*.owner", "addons.*.wait", "node_pools.*.autoscaled"),
    *(f"addons.*.{key}" for key in ("node_pools", "node_classes", "root_application*", "storage_class", "preset")),
    "workload_identities.*.create_service_account",
    # Each names an import, whose removal tests/adoption has.
    "*adopt",
)
_DEVELOPER = "arn:aws:iam::123456789012:role/teams/developer"
_MIME = 'Content-Type: multipart/mixed; boundary="x"\n\n--x\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n--x--\n'
_READ_ONLY = "AmazonS3ReadOnlyAccess"


def wanted(model=EksClusterArgs, above=""):
    """Every optional key that reaches AWS, with `*` for a name or a place in a list."""
    keys = set()
    for name, field in model.model_fields.items():
        inner, steps = _inner(field.annotation)
        keys |= set() if field.is_required() else {above + name}
        keys |= wanted(inner, f"{above}{name}.{'*.' * steps}") if inner else set()
    return {key for key in keys if not any(fnmatch.fnmatch(key, pattern) for pattern in BESIDE_AWS)}


def given(description, model=EksClusterArgs, above="", path=()):
    """Each key of a description, with its path."""
    for name, value in description.items():
        yield above + name, (*path, name)
        inner, steps = _inner(model.model_fields[name].annotation)
        if inner and steps:
            for place in value if isinstance(value, dict) else range(len(value)):
                yield from given(value[place], inner, f"{above}{name}.*.", (*path, name, place))
        elif inner:
            yield from given(value, inner, f"{above}{name}.", (*path, name))


def _inner(annotation):
    """The model inside a field's type, and the number of lists and mappings around it."""
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Args):
        return annotation, 0
    for inner, steps in map(_inner, get_args(annotation)):
        if inner:
            return inner, steps + (get_origin(annotation) in (dict, list, tuple))
    return None, 0


def make_what_users_have():
    """Inside the sandbox."""
    ec2, iam = boto3.client("ec2"), boto3.client("iam")
    vpc = ec2.create_vpc(CidrBlock="10.50.0.0/16")["Vpc"]["VpcId"]
    subnets = [
        ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.50.{index}.0/24", AvailabilityZone=f"eu-west-1{zone}")
        for index, zone in enumerate("abab")
    ]
    _route_to_the_internet(ec2, vpc)
    services = [f"{name}.amazonaws.com" for name in ("eks", "ec2", "eks-fargate-pods", "pods.eks")]
    trust = {"Effect": "Allow", "Principal": {"Service": services}, "Action": "sts:AssumeRole"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    template = ec2.create_launch_template(LaunchTemplateName="own", LaunchTemplateData={"EbsOptimized": True})
    return {
        "vpc": vpc,
        "subnets": [one["Subnet"]["SubnetId"] for one in subnets],
        "group": ec2.create_security_group(GroupName="own", Description="own", VpcId=vpc)["GroupId"],
        "role": iam.create_role(RoleName="own", AssumeRolePolicyDocument=document)["Role"]["Arn"],
        "key": boto3.client("kms").create_key()["KeyMetadata"]["Arn"],
        "template": template["LaunchTemplate"]["LaunchTemplateId"],
    }


def _route_to_the_internet(ec2, vpc):
    """Through a NAT gateway, which the new nodes of an upgrade need."""
    [main] = ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [vpc]}])["RouteTables"]
    public = ec2.create_subnet(VpcId=vpc, CidrBlock="10.50.9.0/24")["Subnet"]["SubnetId"]
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    ec2.associate_route_table(RouteTableId=table, SubnetId=public)
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)
    address = ec2.allocate_address(Domain="vpc")["AllocationId"]
    nat = ec2.create_nat_gateway(SubnetId=public, AllocationId=address)["NatGateway"]["NatGatewayId"]
    ec2.create_route(RouteTableId=main["RouteTableId"], DestinationCidrBlock="0.0.0.0/0", NatGatewayId=nat)


def descriptions(own):
    """Some keys exclude each other, so it takes three."""
    subnets, role, key, groups = own["subnets"], own["role"], own["key"], [own["group"]]
    statement = {"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "*"}
    account = {"namespace": "web", "service_account": "web"}
    tolerations = [{"key": "spot", "operator": "Equal", "effect": "NoSchedule"}, {"key": "gpu", "value": "yes"}]
    return {
        "full": {
            "version": "1.34",
            "cluster_name": "full",
            "network": {
                "cidr": "10.8.0.0/16",
                "zones": ["eu-west-1b", "eu-west-1a"],
                "private_cidrs": ["10.8.0.0/20", "10.8.16.0/20"],
                "public_cidrs": ["10.8.240.0/24", "10.8.241.0/24"],
                "control_plane_cidrs": ["10.8.192.0/28", "10.8.192.16/28"],
                "nat": "single",
                "endpoints": ["s3"],
                "ipv6": True,
            },
            "authentication_mode": "API_AND_CONFIG_MAP",
            "security_group_rules": {
                "vpn": {"ports": 53, "protocol": "udp", "cidr": "10.9.0.0/16"},
                "peer": {"ports": 443, "security_group_id": own["group"]},
                "listed": {"ports": 80, "prefix_list_id": "pl-0a1b2c3d"},
            },
            "service_cidr": "172.21.0.0/16",
            "endpoint": {"allow": ["198.18.7.0/24"]},
            "policies": [_READ_ONLY],
            "permissions_boundary": f"arn:aws:iam::aws:policy/{_READ_ONLY}",
            "oidc_provider": True,
            "logs": {"types": ["scheduler"], "retention_days": 7, "kms_key_arn": key},
            "upgrade_policy": "standard",
            "zonal_shift": True,
            "deletion_protection": True,
            "tags": {"team": "platform"},
            "access_entries": {
                "developers": {
                    "principal_arn": _DEVELOPER,
                    "groups": ["admins"],
                    "user_name": "boss",
                    "policies": [{"name": "edit", "namespaces": ["web"]}],
                },
                "nodes": {"principal_arn": f"{_DEVELOPER}s-nodes", "type": "EC2_LINUX"},
            },
            "node_pools": {
                "system": {
                    "size": 1,
                    "min_size": 0,
                    "max_size": 3,
                    "labels": {"tier": "system"},
                    "disk": {"size": 30, "iops": 4000, "throughput": 200, "kms_key_arn": key},
                    "metadata_hop_limit": 2,
                    "user_data": _MIME,
                    "max_pods": 110,
                    "kubelet": {"registryPullQPS": 20},
                    "nodeadm": {"instance": {"localStorage": {"strategy": "RAID0"}}},
                    "max_unavailable": 2,
                    "force_update": True,
                    "node_repair": True,
                    "policies": [_READ_ONLY],
                    "tags": {"pool": "system"},
                },
                "spot": {
                    "size": 1,
                    "min_size": 0,
                    "max_size": 3,
                    "autoscaled": True,
                    "taints": [{"key": "spot", "value": "yes", "effect": "NoExecute"}],
                    "instance_types": ["c6i.large"],
                    "spot": True,
                    "os": "bottlerocket",
                    "disk": {"type": "gp2"},
                    "max_unavailable_percent": 50,
                    "upgrade": "new-group",
                },
            },
            "addons": {
                "karpenter": {"node_policies": [_READ_ONLY]},
                "external-secrets": {"secrets": ["shop/*"], "parameters": ["/shop/*"]},
                "coredns": {"version": "v1.12.7-eksbuild.1", "values": {"replicaCount": 1}},
                "metrics-server": {"namespace": "metrics", "node_selector": {"tier": "system"}},
                "aws-efs-csi-driver": {"tolerations": tolerations, "identity": {"enabled": False}},
                "aws-ebs-csi-driver": {
                    "identity": {"service_account": "other", "policies": [_READ_ONLY], "statements": [statement]}
                },
            },
        },
        "borrowed": {
            "version": "1.34",
            "network": {
                "vpc_id": own["vpc"],
                "subnet_ids": subnets[:2],
                "control_plane_subnet_ids": subnets[2:],
                "public_subnet_ids": subnets[:2],
            },
            "workload_identities": {
                "web": {**account, "policies": [_READ_ONLY], "statements": [statement], "mode": "irsa"},
                "own": {**account, "service_account": "own", "role_arn": role},
            },
            "security_group_ids": groups,
            "endpoint": {"public": False},
            "role_arn": role,
            "logs": {"enabled": False},
            "encryption": {"key_arn": key},
            "auto_mode": {"node_pools": ["general-purpose"], "node_role_arn": role},
            "node_pools": {
                "pinned": {
                    "size": 0,
                    "release_version": "1.34.0-20250101",
                    "ami_type": "AL2023_x86_64_NVIDIA",
                    "subnet_ids": subnets[2:],
                },
                "image": {"size": 0, "ami_id": "ami-0a1b2c3d"},
                "reserved": {
                    "size": 0,
                    "capacity_reservation": "arn:aws:resource-groups:eu-west-1:123456789012:group/a",
                },
                "zonal": {"size": 0, "zones": ["eu-west-1a"]},
                "held": {"size": 0, "version": "1.33", "security_group_ids": groups},
                "templated": {"size": 0, "launch_template": {"id": own["template"], "version": 1}, "role_arn": role},
            },
            "fargate_profiles": {
                "jobs": {
                    "selectors": [{"namespace": "jobs", "labels": {"run": "fargate"}}],
                    "subnet_ids": subnets[2:],
                    "policies": [_READ_ONLY],
                    "tags": {"profile": "jobs"},
                },
                "own": {"selectors": [{"namespace": "own"}], "role_arn": role},
            },
            "addons": {
                "coredns": {"owner": "external"},
                "vpc-cni": {"identity": {"mode": "irsa", "service_account": "aws-node", "role_arn": role}},
            },
        },
        "plain": {
            "version": "1.34",
            "network": {"zone_count": 2, "nat": "single"},
            "endpoint": {"private": False},
            "ip_family": "ipv6",
            "creator_is_admin": False,
            "access_entries": {"admin": {"principal_arn": _DEVELOPER, "policies": [{"name": "cluster-admin"}]}},
            "encryption": {"enabled": False},
            "auto_mode": {"enabled": False},
            "addon_owner": "external",
        },
    }
