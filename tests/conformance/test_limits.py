"""Limits and defaults that the clouds' own documentation states."""

import re
from types import SimpleNamespace

import pytest
from botocore.stub import ANY, Stubber
from hypothesis import given
from hypothesis import strategies as st

import firstup
from firstup.aws.names import auto_nameable
from firstup.aws.session import Aws
from firstup.eks.gates.interfaces import InterfacesCleanup
from firstup.gates.base import GateRun
from firstup_sandbox.plugins.provider import Call, ProviderError
from firstup_sandbox.plugins.scaleway.kapsule import Acl
from tests.support.gates import cleaning_up
from tests.support.mocked import register

TEMPLATE = {"id": "lt-0a1b2c3d", "version": 1}


@given(st.sampled_from(["", "internal", "internal-", "Internal_", "-"]), st.text())
def test_any_name_becomes_one_that_a_load_balancer_may_have(start, rest):
    physical = auto_nameable(start + rest, limit=32, reserved="internal-") + "-1a2b3c4"
    assert re.fullmatch(r"(?!internal-)[A-Za-z0-9][A-Za-z0-9-]{0,31}", physical)


def test_a_name_that_fits_is_kept_and_those_that_are_cut_stay_apart():
    names = ["shop-api", "shop_api", "production-cluster-europe-a-api", "production-cluster-europe-b-api"]
    made = [auto_nameable(name, limit=32, reserved="internal-") for name in names]
    assert made == ["shop-api", "shop-api-985b", "production-cluster-b918", "production-cluster-8844"]


@pytest.mark.parametrize(("cluster", "profile"), [("eks", "all"), ("c" * 63, "p" * 63)])
def test_a_fargate_profile_has_no_reserved_prefix_and_fits_a_label(cluster, profile):
    profiles = {profile: {"selectors": ["kube-system"]}}
    graph = register(lambda: firstup.EksCluster(cluster, version="1.34", fargate_profiles=profiles).outputs)
    (made,) = (one for one in graph.all("FargateProfile") if one.request.custom)
    assert re.fullmatch(r"(?!eks-)[\w-]{1,63}", f"{made.name}-1a2b3c4")


@pytest.mark.parametrize(
    ("pool", "sent"),
    [
        ({}, ["m6i.large"]),
        ({"launch_template": TEMPLATE}, None),
        ({"launch_template": TEMPLATE, "instance_types": ["c6i.large"]}, ["c6i.large"]),
    ],
)
def test_the_default_instance_type_never_meets_that_of_the_users_template(eks, pool, sent):
    assert eks(node_pools={"system": pool})["NodeGroup:shop-system"].inputs.get("instanceTypes") == sent


def test_a_kapsule_allow_list_is_in_its_clusters_region(kapsule):
    graph = kapsule(region="nl-ams", config={"scaleway:region": "fr-par"})
    assert graph["Acl:shop"].inputs["region"] == "nl-ams"


def test_the_stand_in_refuses_an_allow_list_in_another_region_as_scaleways_provider_does():
    call = Call("", inputs={"clusterId": "nl-ams/11111111-2222-3333-4444-555555555555"})
    with pytest.raises(ProviderError, match="different locality"):
        Acl(SimpleNamespace(region="fr-par")).create(call)


def test_interfaces_are_listed_page_by_page(monkeypatch):
    owner = {"region": "eu-west-1", "accessKey": "AKIATEST", "secretKey": "test"}
    ec2 = Aws({**owner, "endpoints": [{"ec2": "http://127.0.0.1:1"}]}).client("ec2")
    monkeypatch.setattr(Aws, "client", lambda *_: ec2)
    asked, last = {"Filters": ANY, "MaxResults": 1000}, [{"NetworkInterfaceId": "eni-last", "Status": "in-use"}]
    job = GateRun({}, {"eks": {"owner": owner, "vpc": "vpc-1", "cluster": "shop"}})
    with Stubber(ec2) as stub, cleaning_up(InterfacesCleanup, job) as check:
        stub.add_response("describe_network_interfaces", {"NetworkInterfaces": [], "NextToken": "more"}, asked)
        stub.add_response("describe_network_interfaces", {"NetworkInterfaces": last}, {**asked, "NextToken": "more"})
        assert "eni-last" in check().seen
