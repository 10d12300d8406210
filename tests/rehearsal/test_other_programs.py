"""Programs that were not written for the sandbox: what they expect to exist, and what is no race."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from firstup.cli.rehearsal.limits import limit_in
from firstup.cli.rehearsal.trial import Hazard, Trial, abridged, is_explained, missing_nodes
from tests.rehearsal.test_rehearse import firstup, rows
from tests.support.tools import HAS_REAL_PLUGIN, TOOLS, needs_real_plugin

REHEARSE = "firstup rehearse --stack dev --runs 1 --speed 200"
NETWORK = """
import pulumi, pulumi_aws as aws
pulumi.export("vpc", aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16").id)
"""
GUEST = """
import pulumi, pulumi_aws as aws, pulumi_kubernetes as k8s

network, team = pulumi.StackReference("acme/network/prod"), pulumi.StackReference("team", "acme/teams/prod")
aws.ec2.Subnet("own", vpc_id=network.require_output("vpc"), cidr_block="10.0.1.0/24")
k8s.core.v1.Namespace("ambient", metadata={"name": team.require_output("name")})
named = k8s.Provider("named", kubeconfig=pulumi.Config().require_secret("kubeconfig"))
k8s.core.v1.Namespace("named", opts=pulumi.ResourceOptions(provider=named))

default = aws.ec2.get_vpc(default=True)
assert len(aws.ec2.get_subnets(filters=[{"name": "vpc-id", "values": [default.id]}]).ids) == 3
assert aws.ec2.get_subnets(tags={"tier": "none"}).ids == []
assert aws.ec2.get_security_group(name="default", vpc_id=default.id).id.startswith("sg-")
assert aws.ssm.get_parameter("/aws/service/eks/optimized-ami/1.34/x/recommended/image_id").value.startswith("ami-")
assert aws.iam.get_policy(name="AmazonEKSClusterPolicy").arn == "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "eks.amazonaws.com"}}
aws.iam.Role("control", assume_role_policy={"Version": "2012-10-17", "Statement": [trust]})
"""
IN_YAML = """
name: shop
runtime: yaml
variables:
  zones: {fn::invoke: {function: "aws:getAvailabilityZones", arguments: {state: available}}}
resources:
  cloud: {type: "pulumi:providers:aws", properties: {region: eu-west-1}}
  vpc: {type: "aws:ec2:Vpc", properties: {cidrBlock: 10.0.0.0/16}, options: {provider: "${cloud}"}}
  subnet:
    type: aws:ec2/subnet:Subnet
    properties: {vpcId: "${vpc.id}", cidrBlock: 10.0.1.0/24, availabilityZone: "${zones.names[0]}"}
"""
RENDERED = """
import pulumi, pulumi_kubernetes as k8s

def settings(name):
    return "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}" % name

opts = pulumi.ResourceOptions(provider=k8s.Provider("given", kubeconfig=pulumi.Config().require_secret("kubeconfig")))
repository = "https://charts.example.com"
old = k8s.helm.v3.ChartOpts("old", fetch_opts=k8s.helm.v3.FetchOpts(repo=repository))
k8s.helm.v3.Chart("old", old, opts)
k8s.helm.v4.Chart("new", chart="new", repository_opts={"repo": repository}, opts=opts)
k8s.yaml.ConfigGroup("first", yaml=[settings("first")], opts=opts)
k8s.yaml.v2.ConfigGroup("second", yaml=settings("second"), opts=opts)
"""
ON_AN_INERT_CLUSTER = """
import pulumi, pulumi_aws as aws, pulumi_kubernetes as k8s

server = aws.rds.Cluster("other", engine="aurora-mysql").endpoint
given = k8s.Provider("given", kubeconfig=server.apply("clusters: [{{cluster: {{server: '{}'}}}}]".format))
opts = pulumi.ResourceOptions(provider=given)
chart = k8s.helm.v3.ChartOpts("web", fetch_opts=k8s.helm.v3.FetchOpts(repo="https://charts.example.com"))
k8s.helm.v3.Chart("web", chart, opts)
k8s.yaml.ConfigGroup("settings", yaml=["{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"], opts=opts)
"""
FAULTY = """
import pulumi, pulumi_aws as aws

def first(_):
    raise LookupError("the last line")

cache = aws.elasticache.Cluster("cache", engine="redis")
pulumi.export("host", cache.cache_nodes[0].address.apply(first))
"""


@pytest.mark.engine
@pytest.mark.long
def test_stacks_and_a_cluster_are_given_and_lookups_answered(sandbox):
    folder = sandbox.project(GUEST)
    sandbox.write("network/Pulumi.yaml", "name: network\nruntime: python\n")
    sandbox.write("network/__main__.py", NETWORK)
    (folder / "teams.json").write_text('{"name": "orders"}', encoding="utf-16")
    given = "--reference acme/network/prod=network --reference acme/teams/prod=teams.json --kubeconfig-key kubeconfig"
    status, output = firstup(folder, f"{REHEARSE} {given}")
    assert (status, rows(output)) == (0, [["1", "clean", "ok", "ok"]])


@pytest.mark.engine
@pytest.mark.long
@pytest.mark.oldest_engine
def test_charts_and_yaml_are_rendered_by_the_real_plugin_or_turned_down(sandbox):
    status, output = firstup(sandbox.project(RENDERED), f"{REHEARSE} --kubeconfig-key kubeconfig")
    if HAS_REAL_PLUGIN:
        assert (status, rows(output)) == (0, [["1", "clean", "ok", "ok"]]), output
    else:
        assert (status, "Install the real plugin with `pulumi install`" in output) == (2, True), output


@pytest.mark.engine
@pytest.mark.long
@needs_real_plugin
def test_the_older_two_are_also_rendered_for_a_cluster_that_is_not_modelled(sandbox):
    sandbox.project(ON_AN_INERT_CLUSTER)
    run = sandbox.shell("pulumi stack init dev; pulumi up --yes --skip-preview; pulumi stack export > state.json")
    assert run.status == 0, run.output
    types = [one["type"] for one in json.loads((sandbox.folder / "state.json").read_text())["deployment"]["resources"]]
    assert [types.count(f"kubernetes:{kind}") for kind in ("apps/v1:Deployment", "core/v1:ConfigMap")] == [1, 1]


@pytest.mark.engine
def test_an_error_of_the_program_is_no_race(sandbox):
    status, output = firstup(sandbox.project(FAULTY), REHEARSE)
    assert (status, rows(output)) == (2, [])
    for words in ("without hostile timing", "invented the outputs of aws:elasticache", "LookupError: the last line"):
        assert words in output


@pytest.mark.engine
@pytest.mark.skipif(not Path(TOOLS, "pulumi-language-yaml").exists(), reason="the tools have no host for YAML")
def test_a_program_in_yaml_is_rehearsed(sandbox):
    status, output = firstup(sandbox.write("Pulumi.yaml", IN_YAML).parent, REHEARSE)
    assert (status, rows(output)) == (0, [["1", "clean", "ok", "ok"]])


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        ("plugins that can construct components must support secrets", "--tools"),
        ("organization name must be 'organization'", "--reference"),
        ('unknown stack "organization/network/prod"', "--reference"),
    ],
)
def test_the_engines_words_for_a_limit_get_a_cure(error, cure):
    assert cure in limit_in(["up failed: other", error])
    assert limit_in(["ResourceAlreadyExistsException"]) is None


def test_a_long_error_keeps_both_ends():
    assert abridged("\n\n".join("abcdefghijk")).split() == [*"abcd", "...", *"hijk"]


@pytest.mark.parametrize(("hazard", "is_race"), [("nodes-without-cni", True), ("object-not-ready", False)])
def test_an_object_that_is_not_ready_proves_no_race_by_itself(hazard, is_race, tmp_path):
    trial = Trial(1, 0, {"up": "failed"}, [], [Hazard(hazard, "web", "")], 0, [], tmp_path, frozenset({"urn"}))
    assert is_explained(trial, []) == is_race


@pytest.mark.parametrize(
    ("rule", "is_race"), [("custom-resource-before-crd", True), ("role-used-before-policy", False)]
)
def test_a_finding_explains_a_failure_only_if_its_race_can_come_without_a_hazard(rule, is_race, tmp_path):
    trial = Trial(1, 0, {"up": "failed"}, [], [], 0, [], tmp_path, frozenset({"urn"}))
    assert is_explained(trial, [SimpleNamespace(rule=rule, urn="urn", needs=[], related=[])]) == is_race


@pytest.mark.parametrize(
    ("nodes", "hazard", "is_limit"),
    [
        ("aws:autoscaling/group:Group", "addon-degraded", True),
        ("aws:ec2/instance:Instance", "role-without-policies", False),
        ("aws:eks/nodeGroup:NodeGroup", "addon-degraded", False),
    ],
)
def test_pods_that_wait_for_self_managed_nodes_show_a_limit_and_no_race(nodes, hazard, is_limit):
    steps = [SimpleNamespace(type=token) for token in ("aws:eks/cluster:Cluster", nodes)]
    assert bool(missing_nodes([Hazard(hazard, "coredns", "")], steps)) == is_limit
