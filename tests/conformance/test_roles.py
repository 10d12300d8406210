"""The roles that firstup makes name real actions and policies, and no more of them than they need."""

import json

import pytest
from moto.iam.aws_managed_policies import aws_managed_policies_data

from firstup.addons.known import CHARTS
from firstup.eks.catalog import MANAGED
from tests.conformance import iam

_LONGEST_INLINE_POLICY = 10_240
_LONGEST_MANAGED_POLICY = 6_144


@pytest.fixture
def every_role(eks):
    addons = {name: {} for name, entry in (CHARTS | MANAGED).items() if entry.aws_policies or entry.aws_statements}
    addons["external-secrets"] = {"secrets": ["a"], "parameters": ["a"]}
    profiles = {"jobs": {"selectors": ["jobs"]}}
    return eks(addons=addons, auto_mode=True, encryption=True, fargate_profiles=profiles, cluster_name="a" * 63)


def statements(graph, label, key):
    return json.loads(graph[label].inputs[key])["Statement"]


def test_inline_policies_fit_and_spell_out_actions_that_exist(every_role):
    policies = [one.inputs["policy"] for one in every_role.all("RolePolicy")]
    assert len(policies) == 7
    assert max(map(len, policies)) <= _LONGEST_INLINE_POLICY
    actions = [action for text in policies for each in json.loads(text)["Statement"] for action in each["Action"]]
    assert iam.unknown([*actions, "ec2:Describe*"]) == ["ec2:Describe*"]


def test_each_managed_policy_is_one_that_aws_publishes(every_role):
    published = {
        f"arn:aws:iam::aws:policy{policy['Path']}{name}"
        for name, policy in json.loads(aws_managed_policies_data).items()
    }
    attached = {one.inputs["policyArn"] for one in every_role.all("RolePolicyAttachment")}
    assert len(attached) == 12
    assert attached - published == set()


def test_a_pods_role_trusts_only_its_own_service_account(eks):
    graph = eks(addons={"aws-ebs-csi-driver": {}})
    (trust,) = statements(graph, "Role:shop-aws-ebs-csi-driver", "assumeRolePolicy")
    assert trust["Condition"]["StringEquals"] == {
        "aws:RequestTag/kubernetes-namespace": "kube-system",
        "aws:RequestTag/kubernetes-service-account": "ebs-csi-controller-sa",
    }


def test_the_manuals_policies_name_actions_that_exist_and_fit_a_managed_policy():
    policies = iam.documented()
    assert list(policies) == ["network", "eks", "kubeadm"]
    for allowed in policies.values():
        assert iam.unknown(action for each in allowed for action in each["Action"]) == []
        assert len(json.dumps(allowed)) < _LONGEST_MANAGED_POLICY
