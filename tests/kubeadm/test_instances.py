"""What EC2 is asked for, for descriptions that it once refused late or that came up useless."""

from unittest import mock

import boto3
import pulumi
import pytest
import yaml
from botocore.exceptions import ClientError
from moto import mock_aws

import firstup
from firstup._support.status import Ready
from firstup.aws import preflight
from firstup.gates.base import GateRun
from firstup.kubeadm import config
from firstup.kubeadm.containerd import DEFAULT_VERSION
from firstup.kubeadm.gates.private_zone import PrivateZoneStep
from tests.kubeadm.test_order import DNS, cluster
from tests.support.mocked import register
from tests.support.mocked_hosts import Answers

APART = {"network": {"zone_count": 1, "control_plane_cidrs": ["10.0.192.0/28"]}}
PRIVATE_ZONE = DNS | {"dns": DNS["dns"] | {"private": True}}


class Images(Answers):
    def call(self, args):
        own = {"id": "ami-arm" if "arm64" in str(args.args) else "ami-x86"} if "getAmi" in args.token else {}
        return super().call(args) | own


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, *_: said.append(message))
    return said


@pytest.mark.parametrize(
    ("fields", "controller", "worker", "bastion"),
    [
        (lambda: {"web": "c8gn.large"}, "m6i.large ami-x86", "c8gn.large ami-arm", "t3.micro ami-x86"),
        (
            lambda: {"web": pulumi.Output.from_input("a1.large")},
            "m6i.large ami-x86",
            "a1.large ami-arm",
            "t3.micro ami-x86",
        ),
        (lambda: {"architecture": "arm64"}, "m6g.large ami-arm", "m6g.large ami-arm", "t4g.micro ami-arm"),
        (
            lambda: {"architecture": "arm64", "web": "g5.xlarge"},
            "m6g.large ami-arm",
            "g5.xlarge ami-x86",
            "t4g.micro ami-arm",
        ),
        (lambda: {"ami": "ami-1", "web": "r7g.large"}, "m6g.large ami-1", "r7g.large ami-1", "t4g.micro ami-1"),
        (
            lambda: {"bastion": {"instance_type": "t4g.nano"}},
            "m6i.large ami-x86",
            "m6i.large ami-x86",
            "t4g.nano ami-arm",
        ),
    ],
)
def test_types_and_images_agree(fields, controller, worker, bastion):
    def program():
        ec2 = fields()
        pools = {"web": {"size": 1, "instance_type": ec2.pop("web", None)}}
        return firstup.KubeadmCluster("shop", version="1.34.3", node_pools=pools, ec2=ec2).outputs

    graph = register(program, cloud=Images())
    sent = [graph[f"Instance:shop-{name}"].inputs for name in ("controller-0", "web-0", "bastion")]
    assert [f"{one['instanceType']} {one['ami']}" for one in sent] == [controller, worker, bastion]


class Planning(Images):
    def new_resource(self, args):
        made, outputs = super().new_resource(args)
        return "" if args.typ.endswith(":Instance") else made, outputs


@pytest.fixture
def ec2_answers(monkeypatch):
    """`ami-arm` is for arm64 and any other image for x86_64. Only m6g.large runs arm64."""
    client = mock.Mock()
    client.describe_images = lambda **asked: {
        "Images": [{"Architecture": "arm64" if asked["ImageIds"] == ["ami-arm"] else "x86_64"}]
    }
    client.describe_instance_types = lambda **asked: {
        "InstanceTypes": [
            {"ProcessorInfo": {"SupportedArchitectures": ["arm64" if kind == "m6g.large" else "x86_64"]}}
            for kind in asked["InstanceTypes"]
        ]
    }
    monkeypatch.setattr(preflight.Aws, "client", lambda *_: client)
    monkeypatch.setattr(preflight, "has_engine", lambda: True)
    monkeypatch.setattr(pulumi.runtime, "is_dry_run", lambda: True)
    return client


def preview(cloud, web, **ec2):
    pools = {"web": {"size": 1, **web}}
    return register(
        lambda: firstup.KubeadmCluster("shop", version="1.34.3", node_pools=pools, ec2=ec2).outputs, cloud=cloud
    )


@pytest.mark.parametrize(
    ("web", "ec2", "message"),
    [
        ({"ami": "ami-arm"}, {}, r"^shop.node_pools.web.ami: is an image for arm64, .* m6i.large cannot run"),
        ({"ami": "ami-1", "instance_type": "m6g.large"}, {}, r"web.ami: is an image for x86_64, .* m6g.large cannot"),
        ({}, {"ami": "ami-arm"}, r"^shop.ec2.ami: is an image for arm64"),
    ],
)
def test_a_stated_image_must_fit_the_type_of_a_new_instance(ec2_answers, web, ec2, message):
    with pytest.raises(firstup.ConfigError, match=message):
        preview(Planning(), web, **ec2)
    assert preview(Images(), web, **ec2)["Instance:shop-web-0"]


def test_a_stated_image_passes_if_it_fits_or_ec2_does_not_say(ec2_answers):
    assert preview(Planning(), {"ami": "ami-arm", "instance_type": "m6g.large"})["Instance:shop-web-0"]
    ec2_answers.describe_images = mock.Mock(side_effect=ClientError({"Error": {"Code": "Unauthorized"}}, "Call"))
    assert preview(Planning(), {"ami": "ami-arm"})["Instance:shop-web-0"]
    assert ec2_answers.describe_images.called


def test_a_kubelet_is_told_its_instance():
    condition = cluster()["shop-controller-0-node"].inputs["condition"]
    init = next(yaml.safe_load_all(config.init_config(condition["settings"], condition["node"])))
    flag = {"name": "provider-id", "value": "aws:///eu-west-1a/id-shop-controller-0"}
    assert flag in init["nodeRegistration"]["kubeletExtraArgs"]


@pytest.mark.parametrize(("ec2", "hops"), [({}, 1), ({"metadata_hop_limit": 2}, 2)])
def test_pods_reach_the_instance_profile_only_on_request(warnings, ec2, hops):
    graph = cluster(ec2={"instance_profile": "nodes", **ec2}, addons={"aws-load-balancer-controller": {}})
    options = [graph[f"Instance:shop-{name}"].inputs["metadataOptions"] for name in ("controller-0", "bastion")]
    assert [one["httpPutResponseHopLimit"] for one in options] == [hops, 1]
    assert any("`ec2.metadata_hop_limit`" in warning for warning in warnings) == (hops == 1)
    assert graph["Release:shop-aws-load-balancer-controller"].inputs["values"]["clusterName"] == "shop"


def test_the_default_image_gets_packages_whatever_preinstalled_says(warnings):
    graph = cluster(preinstalled=True, node_pools={"web": {"size": 1, "ami": "ami-1"}})
    assert DEFAULT_VERSION in yaml.safe_load(graph["Instance:shop-controller-0"].inputs["userData"])["runcmd"][0]
    assert "userData" not in graph["Instance:shop-web-0"].inputs
    (warning,) = warnings
    assert "`ec2.ami`" in warning


@pytest.mark.parametrize(
    ("fields", "subnet"),
    [
        ({"ec2": APART}, "private"),
        ({"ec2": APART | {"ami": "ami-1"}, "preinstalled": True}, "private"),
        ({"ec2": APART | {"ami": "ami-1"}, "preinstalled": True, "endpoint": {"internal": True}}, "control-plane"),
    ],
)
def test_a_controller_that_needs_a_route_out_gets_one(warnings, fields, subnet):
    graph = cluster(**fields)
    assert graph["Instance:shop-controller-0"].inputs["subnetId"] == f"id-shop-{subnet}-0"
    assert bool(warnings) == (subnet == "private")
    record = graph["shop-instances"].inputs["condition"]["instances"]["controller-0"]
    assert "id-shop-control-plane-0" in record["keys"]["ec2.network"]["may"], "one that runs there may stay"


def test_a_new_vpc_sees_a_private_zone_before_any_host_asks():
    assert cluster(endpoint=PRIVATE_ZONE).waits("shop-controller-0-node", "shop-zone-association")
    existing = {"network": {"subnet_ids": ["subnet-a"], "public_subnet_ids": ["subnet-b"]}}
    assert "shop-zone-association" not in cluster(endpoint=PRIVATE_ZONE, ec2=existing)
    assert "shop-zone-association" not in cluster(endpoint=DNS)


@pytest.mark.slow
def test_only_an_association_of_ours_is_undone(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with mock_aws():
        route53, ec2 = (boto3.client(service, region_name="eu-west-1") for service in ("route53", "ec2"))
        by_hand, new = (ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"] for _ in range(2))
        zone = route53.create_hosted_zone(
            Name="example.com",
            CallerReference="a",
            HostedZoneConfig={"PrivateZone": True},
            VPC={"VPCRegion": "eu-west-1", "VPCId": by_hand},
        )["HostedZone"]["Id"].rpartition("/")[2]

        def step(vpc, found):
            link, access = {"link": {"zoneId": zone, "vpcId": vpc}}, {"aws": {"region": "eu-west-1"}}
            return PrivateZoneStep.load(GateRun(link, access, found=found))

        def vpcs():
            return {one["VPCId"] for one in route53.get_hosted_zone(Id=zone)["VPCs"]}

        found = {vpc: step(vpc, {}).run().found for vpc in (by_hand, new)}
        assert vpcs() == {by_hand, new}
        assert all(isinstance(step(vpc, found[vpc]).clean_up(), Ready) for vpc in found)
        assert vpcs() == {by_hand}
