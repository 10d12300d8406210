"""What a preview asks AWS about resources that it plans to create. The answers come from a stub."""

from unittest import mock

import pulumi
import pytest
from botocore.exceptions import ClientError

import firstup
from firstup.addons.release_plan import _mention_unfinished
from firstup.aws import preflight, zones
from firstup.kube.releases import History
from tests.support.mocked import _Cloud, register

ROLE = "arn:aws:iam::111122223333:role/team/ops"
SUBNETS = {"network": {"subnet_ids": ["subnet-a", "subnet-b"]}}
ENTRY = {"access_entries": {"ops": {"principal_arn": ROLE, "policies": ["cluster-admin"]}}}


class Planning(_Cloud):
    def __init__(self, planned):
        super().__init__("aws")
        self._planned = planned

    def new_resource(self, args):
        made, outputs = super().new_resource(args)
        return "" if args.typ.endswith(self._planned) else made, outputs

    def call(self, args):
        names = ["eu-west-1a", "eu-west-1b", *([] if args.args.get("excludeZoneIds") else ["eu-west-1c"])]
        return {**super().call(args), "names": names, "arn": "arn:aws:sts::111122223333:assumed-role/ops/me"}


@pytest.fixture
def api(monkeypatch):
    """Every client of AWS."""
    client = mock.MagicMock()
    client.describe_subnets.return_value = {"Subnets": []}
    monkeypatch.setattr(preflight.Aws, "client", lambda *_: client)
    monkeypatch.setattr(preflight, "has_engine", lambda: True)
    monkeypatch.setattr(zones, "has_engine", lambda: True)
    monkeypatch.setattr(pulumi.runtime, "is_dry_run", lambda: True)
    return client


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, *_: said.append(message))
    return said


def preview(planned=":Cluster", then=lambda plane: None, **fields):
    def program():
        then(firstup.EksControlPlane("shop", **{"version": "1.34", **SUBNETS, **fields}))

    return register(program, cloud=Planning(planned))


def refusal(code):
    return ClientError({"Error": {"Code": code}}, "Call")


def test_the_creator_cannot_have_a_second_entry_but_a_later_deployer_can(api):
    with pytest.raises(firstup.ConfigError, match=r"ops\.principal_arn: is the identity that creates"):
        preview((":Cluster", ":AccessEntry"), **ENTRY)
    preview((":Cluster", ":AccessEntry"), creator_is_admin=False, **ENTRY)
    api.describe_access_entry.side_effect = refusal("ResourceNotFoundException")
    preview(":AccessEntry", **ENTRY)


def test_an_entry_that_eks_has_is_refused_unless_it_may_be_a_replacement(api, warnings):
    api.describe_access_entry.return_value = {"accessEntry": {"type": "STANDARD"}}
    with pytest.raises(firstup.ConfigError, match="already has an entry"):
        preview(":AccessEntry", **ENTRY)
    preview((), **ENTRY)
    api.describe_access_entry.return_value = {"accessEntry": {"type": "EC2_LINUX"}}
    preview(":AccessEntry", **ENTRY)
    assert "Unless you have changed its `type`" in warnings[-1]


@pytest.mark.parametrize(
    ("zone_ids", "cause"), [(["use1-az1", "use1-az3"], "no control plane"), (["use1-az1"] * 2, "one zone only")]
)
def test_existing_subnets_must_be_in_two_zones_that_eks_serves(api, zone_ids, cause):
    subnets = [{"SubnetId": "subnet-a", "VpcId": "vpc-1", "AvailabilityZoneId": one} for one in zone_ids]
    api.describe_subnets.return_value = {"Subnets": subnets}
    with pytest.raises(firstup.ConfigError, match=rf"network\.subnet_ids: .*{cause}"):
        preview()


@pytest.mark.parametrize(("zone", "cause"), [("eu-west-1c", "no control plane"), ("us-west-2a", "not in this region")])
def test_a_named_zone_must_be_one_that_eks_serves(api, zone, cause):
    with pytest.raises(firstup.ConfigError, match=f"has {zone}, .*{cause}. Choose among: eu-west-1a, eu-west-1b"):
        preview(network={"zones": ["eu-west-1a", zone]})


def test_a_new_cluster_needs_a_version_that_eks_offers(api):
    api.get_paginator().paginate.return_value = [{"clusterVersions": [{"clusterVersion": "1.35"}]}]
    with pytest.raises(firstup.ConfigError, match=r"version: is not offered by EKS\. Use one of: 1\.35"):
        preview()
    preview(())


def test_a_policy_name_is_refused_only_if_iam_says_that_it_has_none(api):
    api.get_policy.side_effect = refusal("NoSuchEntity")
    with pytest.raises(firstup.ConfigError, match=r"policies\.Typo: is no policy that AWS manages"):
        preview(":RolePolicyAttachment", policies=["Typo"])
    preview(":RolePolicyAttachment", policies=["arn:aws:iam::111122223333:policy/made-in-this-run"])
    api.get_policy.side_effect = refusal("AccessDenied")
    preview(":RolePolicyAttachment", policies=["Typo"])


def test_what_cannot_be_known_gives_a_warning(api, warnings):
    def parts(plane):
        firstup.EksNodePool("pool", cluster=plane, instance_types=["m6i.large", "m6i.lareg"])
        firstup.Addon("coredns", cluster=plane, version="v1.12.1-eksbuild.1", values={"replicaCount": "many"})

    api.describe_addon_configuration.side_effect = refusal("AccessDeniedException")
    api.get_paginator().paginate.return_value = [{"InstanceTypes": [{"InstanceType": "m6i.large"}]}]
    network = {**SUBNETS["network"], "control_plane_subnet_ids": ["subnet-c", "subnet-d"]}
    preview(":NodeGroup", parts, auto_mode=True, network=network)
    for words in ("EC2 has no m6i.lareg in", "checked only when it is installed (AccessDenied", "Auto Mode starts its"):
        assert any(words in one for one in warnings), warnings


def test_a_program_on_mocks_calls_no_cloud(monkeypatch, eks):
    monkeypatch.setattr(preflight, "Aws", mock.Mock(side_effect=AssertionError))
    eks(addons={"coredns": {"values": {"replicaCount": 3}}})


@pytest.mark.parametrize(
    ("statuses", "is_deployed", "command"),
    [
        ({"pending-install"}, False, "helm uninstall web --namespace shop"),
        ({"deployed", "pending-upgrade"}, False, "helm rollback web --namespace shop"),
        ({"deployed", "pending-upgrade"}, True, None),
        ({"failed"}, False, None),
    ],
)
def test_the_way_out_of_a_killed_helm_run_is_named(warnings, statuses, is_deployed, command):
    _mention_unfinished(
        mock.Mock(**{"addon.release_name": "web"}), History("shop", statuses, is_deployed, "", "", {}, "")
    )
    assert [command in one for one in warnings] == ([True] if command else [])
