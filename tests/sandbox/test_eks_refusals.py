"""The sandbox refuses what EKS, EC2 and IAM do, so that a rehearsal of a plain program meets it too."""

import base64
import re
import subprocess

import boto3
import pytest
from botocore.exceptions import ClientError

from firstup_sandbox.aws.calls import AwsError
from firstup_sandbox.aws.eks import addon_schemas, node_rules, request_rules
from tests.sandbox.test_eks_api import NODE_POLICIES, make_role, refusal, until

ROLE = "arn:aws:iam::123456789012:role/ops"
GROUP = {"amiType": "AL2023_x86_64_STANDARD", "version": "1.34", "scalingConfig": {"maxSize": 2}}


def disk(**volume):
    return {
        "BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeType": "gp3", "VolumeSize": 20, **volume}}]
    }


def user_data(text):
    return {"UserData": base64.b64encode(text.encode()).decode()}


@pytest.mark.parametrize(
    ("operation", "parameters", "cause"),
    [
        ("CreateCluster", {"resourcesVpcConfig": {"publicAccessCidrs": ["127.0.0.1/32"]}}, "not allowed"),
        ("CreateCluster", {"tags": {"aws:a": "b"}}, "reserved prefix"),
        ("CreateCluster", {"tags": {"a": "b" * 257}}, "at most 256"),
        ("CreateNodegroup", {"amiType": "AL2023_x86_64"}, "must be one of"),
        ("CreateNodegroup", {"taints": [{"key": "k" * 64}]}, "at most 63"),
        ("CreateNodegroup", {"labels": {"k8s.io/a": "b"}}, "reserved prefixes"),
        ("CreateAccessEntry", {"kubernetesGroups": ["system:masters"]}, "cannot start with system:"),
        ("CreateAccessEntry", {"type": "EC2_LINUX", "kubernetesGroups": ["dev"]}, "not allowed"),
        ("UpdateAccessEntry", {"username": "iam:me"}, "must not begin with iam:"),
        ("CreateAccessEntry", {"username": "me{{SessionName}}"}, "colon"),
    ],
)
def test_a_request_is_refused(operation, parameters, cause):
    with pytest.raises(AwsError, match=cause):
        request_rules.validate(operation, {"principalArn": ROLE, **parameters})


@pytest.mark.parametrize(
    ("group", "template", "cause"),
    [
        ({"instanceTypes": ["m6g.large"]}, {}, "not a valid instance type"),
        ({"amiType": "BOTTLEROCKET_ARM_64"}, {"InstanceType": "m5.large"}, "not a valid instance type"),
        ({"releaseVersion": "1.33.5-20251016"}, {}, "not valid for kubernetes version"),
        ({"updateConfig": {"maxUnavailable": 3}}, {}, "max size"),
        ({}, disk(VolumeSize=10), "smaller than snapshot"),
        ({}, disk(Throughput=1000), "to iops ratio"),
        ({}, disk(Iops=15000), "to volume size ratio"),
    ],
)
def test_a_node_group_is_refused(group, template, cause):
    with pytest.raises(AwsError, match=cause):
        node_rules.validate(GROUP | group, template)


@pytest.mark.parametrize(
    ("group", "template", "cause"),
    [
        ({"labels": {"node-role.kubernetes.io/web": "true"}}, {}, "kubelet exits"),
        ({"labels": {"node.kubernetes.io/web": "true"}}, disk(), None),
        ({}, user_data("#!/bin/sh"), "MIME"),
        ({}, user_data("#!/bin/sh") | {"ImageId": "ami-1"}, None),
        ({}, user_data("kind: NodeConfig") | {"ImageId": "ami-1"}, "lacks `cluster`"),
        ({"amiType": "BOTTLEROCKET_x86_64"}, user_data("echo a"), "TOML"),
    ],
)
def test_a_node_group_is_taken_and_fails_only_if_its_nodes_cannot_start(group, template, cause):
    node_rules.validate(GROUP | group, template)
    problem = node_rules.start_problem(GROUP | group, template, {"name": "shop"})
    assert cause in problem if cause else problem is None


def test_the_cni_takes_its_settings_as_text_only():
    with pytest.raises(AwsError, match=r"env\.WARM_IP_TARGET: string expected"):
        addon_schemas.validate("vpc-cni", {"env": {"WARM_IP_TARGET": 5}})


PROGRAM = """
import os
import firstup

entries = {os.environ["KEY"]: {"principal_arn": os.environ["PRINCIPAL"]}}
network = {"subnet_ids": os.environ["SUBNETS"].split()}
plane = firstup.EksControlPlane("shop", version="1.34", network=network, access_entries=entries)
if "CPU" in os.environ:
    firstup.Addon("coredns", cluster=plane, values={"resources": {"limits": {"cpu": int(os.environ["CPU"])}}})
"""


def meet_the_refusals():
    ec2, iam, eks = (boto3.client(service) for service in ("ec2", "iam", "eks"))

    def subnets_in(client, *zones):
        vpc = client.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        assert refusal(client.create_subnet, VpcId=vpc, CidrBlock="10.0.9.0/29") == "InvalidSubnet.Range"
        places = ({"CidrBlock": f"10.0.{index}.0/24", "AvailabilityZoneId": zone} for index, zone in enumerate(zones))
        return [client.create_subnet(VpcId=vpc, **place)["Subnet"]["SubnetId"] for place in places]

    with pytest.raises(ClientError, match="regular expression"):
        iam.create_role(RoleName="a", AssumeRolePolicyDocument="{}", Tags=[{"Key": "a", "Value": "b, c"}])
    unserved = {"subnetIds": subnets_in(boto3.client("ec2", "us-east-1"), "use1-az1", "use1-az3")}
    wanted = {"name": "a", "roleArn": make_role(iam, "eks", "eks.amazonaws.com"), "resourcesVpcConfig": unserved}
    assert refusal(boto3.client("eks", "us-east-1").create_cluster, **wanted) == "UnsupportedAvailabilityZoneException"

    subnets = subnets_in(ec2, "euw1-az1", "euw1-az2")

    def pulumi(command, **changes):
        settings = {"KEY": "ops", "PRINCIPAL": ROLE, "SUBNETS": " ".join(subnets), **changes}
        words = ["env", *(f"{key}={value}" for key, value in settings.items()), "pulumi", *command.split()]
        done = subprocess.run(words, capture_output=True, text=True)
        return done.returncode != 0, done.stdout + done.stderr

    def refused(words, **changes):
        has_failed, said = pulumi("preview", **changes)
        assert has_failed, said
        assert words in said, said

    pulumi("stack init dev")
    creator = re.sub(r":sts:(.*):assumed-(role/.*)/.*", r":iam:\1:\2", boto3.client("sts").get_caller_identity()["Arn"])
    refused("is the identity that creates the cluster", PRINCIPAL=creator)
    refused("addons.coredns.values.resources.limits.cpu: must be of the type string", CPU=1)
    has_failed, said = pulumi("up --yes --skip-preview")
    assert not has_failed, said
    refused("already has an entry", KEY="renamed")
    has_failed, said = pulumi("preview --expect-no-changes")
    assert not has_failed, said

    key = {"clusterName": "shop-dev", "nodegroupName": "script"}
    group = {**key, "subnets": subnets, "nodeRole": make_role(iam, "nodes", "ec2.amazonaws.com", *NODE_POLICIES)}
    for name, data in {"fast": disk(Throughput=1000), "script": user_data("#!/bin/sh")}.items():
        ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data)
    assert refusal(eks.create_nodegroup, **group, launchTemplate={"name": "fast"}) == "InvalidRequestException"
    eks.create_nodegroup(**group, launchTemplate={"name": "script"})
    until(lambda: eks.describe_nodegroup(**key)["nodegroup"]["status"] == "CREATE_FAILED")
    (issue,) = eks.describe_nodegroup(**key)["nodegroup"]["health"]["issues"]
    assert issue["code"] == "Ec2LaunchTemplateInvalidConfiguration"


@pytest.mark.engine
@pytest.mark.long
def test_the_api_refuses_and_a_preview_says_so_first(sandbox):
    sandbox.project(PROGRAM, config={"aws:region": "eu-west-1"})
    run = sandbox.call(meet_the_refusals, speed=300)
    assert run.status == 0, run.output
