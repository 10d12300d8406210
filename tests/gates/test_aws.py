"""Probes of the AWS API, against moto in this process."""

import base64
from urllib.parse import parse_qs, urlsplit

import boto3
import pytest
from moto import mock_aws

from firstup._support.status import Ready, Waiting
from firstup.aws import eks_api
from firstup.aws.eks_api import Eks
from firstup.aws.session import Aws
from firstup.eks.gates.interfaces import InterfacesCleanup
from firstup.gates.base import GateRun
from tests.support.gates import cleaning_up

REGION = "eu-west-1"
IDENTITY = {"region": REGION, "accessKey": "AKIATEST", "secretKey": "test"}


@pytest.fixture(autouse=True)
def cloud(monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
    with mock_aws():
        yield


def client(service):
    return boto3.client(service, REGION)


@pytest.fixture
def subnet():
    vpc = client("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    return client("ec2").create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]


def shop(subnet=None, **more):
    return {"owner": IDENTITY, "cluster": "shop", "vpc": subnet and subnet["VpcId"], "account": "123456789012", **more}


def tags(pairs):
    return [{"Key": key, "Value": value} for key, value in pairs.items()]


def test_only_this_clusters_detached_interfaces_are_deleted(subnet):
    def make(cluster):
        marks = [{"ResourceType": "network-interface", "Tags": tags({"cluster.k8s.amazonaws.com/name": cluster})}]
        made = client("ec2").create_network_interface(SubnetId=subnet["SubnetId"], TagSpecifications=marks)
        return made["NetworkInterface"]["NetworkInterfaceId"]

    ours, theirs = make("shop"), make("other")
    with cleaning_up(InterfacesCleanup, GateRun({}, {"eks": shop(subnet)})) as check:
        assert ours in check().seen
        assert isinstance(check(), Ready)
    left = client("ec2").describe_network_interfaces()["NetworkInterfaces"]
    assert [one["NetworkInterfaceId"] for one in left] == [theirs]


def test_only_balancers_that_this_cluster_made_hold_up_its_teardown(subnet):
    check, place = Eks(shop(subnet)).load_balancers_gone(), {"Subnets": [subnet["SubnetId"]]}
    client("elbv2").create_load_balancer(Name="other", Tags=tags({"elbv2.k8s.aws/cluster": "other"}), **place)
    client("elbv2").create_load_balancer(Name="by-hand", Tags=tags({"kubernetes.io/cluster/shop": "shared"}), **place)
    assert isinstance(check(), Ready)

    client("elbv2").create_load_balancer(Name="modern", Tags=tags({"elbv2.k8s.aws/cluster": "shop"}), **place)
    client("elb").create_load_balancer(
        LoadBalancerName="classic",
        Listeners=[{"Protocol": "tcp", "LoadBalancerPort": 80, "InstancePort": 80}],
        Tags=tags({"kubernetes.io/cluster/shop": "owned", "kubernetes.io/service-name": "a/b"}),
        **place,
    )
    status = check()
    assert isinstance(status, Waiting)
    assert status.seen.endswith("modern, classic")

    modern = client("elbv2").describe_load_balancers(Names=["modern"])["LoadBalancers"][0]
    client("elbv2").delete_load_balancer(LoadBalancerArn=modern["LoadBalancerArn"])
    assert "modern" not in check().seen
    client("elb").delete_load_balancer(LoadBalancerName="classic")
    assert isinstance(check(), Ready)


def test_a_cluster_is_gone_only_if_its_own_account_says_so():
    assert Eks(shop(server="https://old")).is_gone()
    assert not Eks(shop(server="https://old", account="999999999999")).is_gone()
    made = client("eks").create_cluster(name="shop", roleArn="arn:aws:iam::123456789012:role/r", resourcesVpcConfig={})
    assert not Eks(shop(server=made["cluster"]["endpoint"])).is_gone()
    assert Eks(shop(server="https://an-earlier-namesake")).is_gone()


def test_a_role_chain_is_followed_to_its_end():
    roles = [{"roleArn": f"arn:aws:iam::123456789012:role/{name}", "externalId": "xx"} for name in ("hub", "spoke")]
    caller = Aws({**IDENTITY, "assumeRoles": roles}).client("sts").get_caller_identity()
    assert caller["Arn"].endswith("assumed-role/spoke/firstup")


def test_a_token_is_a_presigned_request_bound_to_its_cluster():
    token = eks_api.token(Aws(IDENTITY).client("sts"), "shop")
    url = urlsplit(base64.urlsafe_b64decode(token.removeprefix("k8s-aws-v1.") + "==").decode())
    query = parse_qs(url.query)
    assert url.netloc == f"sts.{REGION}.amazonaws.com"
    assert (query["Action"], query["X-Amz-SignedHeaders"]) == (["GetCallerIdentity"], ["host;x-k8s-aws-id"])
