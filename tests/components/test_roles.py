"""What the roles that firstup makes may do, and what the manual's policies let the deployer do."""

import json
import logging
from fnmatch import fnmatchcase

import pulumi
import pytest
from pulumi.output import UNKNOWN

import firstup
from firstup.aws.gates.role_policies import RolePoliciesGuard
from tests.conformance import iam
from tests.support.mocked import ACCOUNT, register

CHANGE = "route53:ChangeResourceRecordSets"
NAMES = f"{CHANGE}NormalizedRecordNames"
BOUNDARY = {"iam:PermissionsBoundary": f"arn:aws:iam::{ACCOUNT}:policy/firstup-boundary"}


def allows(statements, action, resource, context=None):
    """IAM's verdict, for statements that allow, and whose conditions each compare one value."""

    def matches(value, patterns):
        return any(fnmatchcase(value, one) for one in (patterns if isinstance(patterns, list) else [patterns]))

    def holds(statement):
        tests = [item for keys in statement.get("Condition", {}).values() for item in keys.items()]
        return all(key in (context or {}) and matches(context[key], patterns) for key, patterns in tests)

    assert {one["Effect"] for one in statements} == {"Allow"}
    return any(
        matches(action, one["Action"]) and matches(resource, one["Resource"]) and holds(one) for one in statements
    )


def dns_rights(eks, values):
    graph = eks(addons={"external-dns": {"values": values}})
    return json.loads(graph["RolePolicy:shop-external-dns"].inputs["policy"])["Statement"]


def may_change(statements, name, zone="Z1"):
    return allows(statements, CHANGE, f"arn:aws:route53:::hostedzone/{zone}", {NAMES: name})


@pytest.mark.parametrize(
    ("values", "own"),
    [
        (
            {"domainFilters": ["Shop.Example.com."]},
            ["shop.example.com", "a.shop.example.com", "cname-shop.example.com"],
        ),
        ({"domainFilters": ["shop.example.com"], "txtPrefix": "_o."}, ["shop.example.com", "_o.a-shop.example.com"]),
        ({"domainFilters": [".shop.example.com", "*", ""]}, ["a.shop.example.com"]),
        ({"extraArgs": ["--domain-filter=example.org"]}, ["example.org", "a.example.org"]),
        ({"extraArgs": {"domain-filter": "example.org"}, "provider": "aws"}, ["example.org"]),
    ],
)
def test_external_dns_may_change_only_the_domains_that_it_is_given(eks, values, own):
    statements = dns_rights(eks, values)
    others = ["example.com", "my-shop.example.com", "www.my-shop.example.com", "a-example.org", "my-example.org"]
    assert [name for name in [*own, *others] if may_change(statements, name)] == own


def test_external_dns_is_held_to_the_zones_whose_ids_it_is_given(eks):
    statements = dns_rights(eks, {"extraArgs": ["--zone-id-filter=/hostedzone/Z1"]})
    assert [zone for zone in ("Z1", "Z2") if may_change(statements, "example.com", zone)] == ["Z1"]
    assert not allows(statements, "route53:ListResourceRecordSets", "arn:aws:route53:::hostedzone/Z2")


@pytest.mark.parametrize(
    ("values", "actions"),
    [
        ({}, ["route53:ListHostedZones"]),
        ({"domainFilters": []}, ["route53:ListHostedZones"]),
        ({"provider": "cloudflare", "domainFilters": ["example.com"]}, ["sts:GetCallerIdentity"]),
        ({"provider": {"name": "cloudflare"}}, ["sts:GetCallerIdentity"]),
    ],
)
def test_external_dns_gets_no_zone_without_a_filter_or_with_another_provider(eks, values, actions, caplog):
    with caplog.at_level(logging.WARNING):
        assert [action for one in dns_rights(eks, values) for action in one["Action"]] == actions
    assert ("it names no domain" in caplog.text) == ("provider" not in values)


@pytest.mark.parametrize("given", [str, pulumi.Output.from_input])
@pytest.mark.parametrize(
    "policies",
    [
        {"cni": "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"},
        {"a": "AmazonS3ReadOnlyAccess", "b": "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"},
    ],
)
def test_one_policy_under_two_keys_is_refused(policies, given):
    def program():
        pool = {"policies": {key: given(policy) for key, policy in policies.items()}}
        firstup.EksCluster("shop", version="1.34", node_pools={"system": pool})

    with pytest.raises(firstup.FirstupError, match=f"Remove `{[*policies][-1]}` from `policies`"):
        register(program)


@pytest.mark.parametrize(
    ("policies", "is_refused"),
    [
        ({"renamed": "A", "b": "B"}, True),
        ({"a": "B", "b": "A"}, True),
        ({"b": "A"}, True),
        ({"a": "C", "b": "B", "d": "D"}, False),
        ({"a": UNKNOWN, "c": UNKNOWN}, False),
        ({"b": "B"}, False),
    ],
)
def test_a_policy_may_not_move_to_another_key(policies, is_refused):
    assert bool(RolePoliciesGuard.refusal({"policies": {"a": "A", "b": "B"}}, {"policies": policies})) == is_refused


def test_attachments_wait_for_the_check_of_their_keys(eks):
    graph = eks(node_pools={"system": {"policies": {"logs": "CloudWatchAgentServerPolicy"}}})
    checked = graph["shop-system-node-policies"].inputs["condition"]["policies"]
    assert checked["logs"] == "arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"
    assert all(graph.waits(f"shop-system-node-{key}", "shop-system-node-policies") for key in checked)


@pytest.fixture
def deployer():
    return [statement for policy in iam.documented().values() for statement in policy]


def role(name):
    return f"arn:aws:iam::{ACCOUNT}:role/{name}"


def test_the_manuals_deployer_may_manage_every_role_of_a_cluster(eks, deployer):
    addons = {"aws-ebs-csi-driver": {}, "cilium": {}}
    graph = eks(addons=addons, auto_mode=False, fargate_profiles={"jobs": {"selectors": ["jobs"]}})
    names = [one.inputs.get("namePrefix", one.name) + "-1a2b3c4" for one in graph.all("Role")]
    actions = "CreateRole AttachRolePolicy PutRolePolicy PutRolePermissionsBoundary UpdateAssumeRolePolicy TagRole"
    assert len(names) == 5
    for name in names:
        assert all(allows(deployer, f"iam:{action}", role(name), BOUNDARY) for action in actions.split())
        assert all(allows(deployer, f"iam:{action}", role(name)) for action in ("PassRole", "DeleteRole"))
    cluster = graph["Cluster:shop"].inputs["name"]
    assert allows(deployer, "eks:CreateNodegroup", f"arn:aws:eks:eu-west-1:{ACCOUNT}:cluster/{cluster}")


def test_the_manuals_deployer_passes_the_checks_for_service_linked_roles(deployer):
    service, name = "eks-nodegroup.amazonaws.com", "AWSServiceRoleForAmazonEKSNodegroup"
    linked = role(f"aws-service-role/{service}/{name}")
    assert allows(deployer, "iam:CreateServiceLinkedRole", linked, {"iam:AWSServiceName": service})
    assert all(allows(deployer, "iam:GetRole", arn) for arn in (linked, role(name)))


def test_the_manuals_deployer_can_neither_make_nor_take_an_administrators_role(deployer):
    actions = {action for one in deployer for action in one["Action"]}
    writes = {one for one in actions if one.startswith(("iam:", "sts:")) and not one[4:].startswith(("Get", "List"))}
    for target in (role("admin"), BOUNDARY["iam:PermissionsBoundary"], f"arn:aws:iam::{ACCOUNT}:user/shop-me"):
        assert [action for action in writes if allows(deployer, action, target, BOUNDARY)] == []
    another = {"iam:PermissionsBoundary": "arn:aws:iam::aws:policy/AdministratorAccess"}
    unbounded = {action[4:] for action in writes if allows(deployer, action, role("shop-mine"), another)}
    harmless = {"DeleteRole", "DeleteRolePolicy", "DetachRolePolicy", "TagRole", "UntagRole"}
    assert unbounded == {*harmless, "PassRole", "UpdateAssumeRolePolicy"}
    assert not allows(deployer, "eks:CreateAccessEntry", f"arn:aws:eks:eu-west-1:{ACCOUNT}:cluster/platform")
