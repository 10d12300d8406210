"""The stand-in plugins, driven by the real engine through a stack's whole life."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine


@pytest.mark.long
@pytest.mark.release
def test_a_stack_is_created_refreshed_changed_and_destroyed(sandbox):
    sandbox.project(Path(__file__).parent / "programs" / "shop.py")
    run = sandbox.shell(
        """
        pulumi stack init dev
        pulumi up --yes
        pulumi refresh --yes --skip-preview --expect-no-changes
        pulumi preview --expect-no-changes
        pulumi stack export > state.json
        pulumi config set day 2
        pulumi preview --json > plan.json
        pulumi up --yes --skip-preview
        pulumi stack output kubeconfig > kubeconfig
        kubectl --kubeconfig kubeconfig get nodes,deployments,namespaces -A -o json > live.json
        pulumi destroy --yes --skip-preview
        test "$(aws ec2 describe-vpcs --query 'length(Vpcs[?!IsDefault])')" = 0
        """,
        speed=400,
    )

    assert run.status == 0, run.output
    assert run.hazards == []
    assert "accepted as inert: aws:sns/topic:Topic\n" in run.output
    assert run.events("eks/cluster/") == ["CREATING", "ACTIVE", "UPDATING", "ACTIVE", "DELETING", "DELETED"]
    state, plan, live = ((sandbox.folder / f"{name}.json").read_text() for name in ("state", "plan", "live"))
    for secret in ("correct-horse", "Y29ycmVjdC1ob3JzZQ"):
        assert secret not in state + run.output
    replaced = {step["urn"].rpartition("::")[2] for step in json.loads(plan)["steps"] if step["op"] == "replace"}
    assert replaced == {"settings"}
    objects = json.loads(live)["items"]
    nodes = [each for each in objects if each["kind"] == "Node"]
    assert [node["status"]["nodeInfo"]["kubeletVersion"][:5] for node in nodes] == ["v1.34", "v1.34"]
    assert all(node["metadata"]["labels"]["eks.amazonaws.com/nodegroup"].startswith("nodes-") for node in nodes)
    assert all(node["metadata"]["labels"]["day"] == "two" for node in nodes)
    by_name = {each["metadata"]["name"]: each for each in objects}
    assert by_name["coredns"]["status"]["readyReplicas"] == 3
    assert by_name["default"]["metadata"]["labels"]["patched"] == "yes"


def test_a_provider_acts_as_its_profile_keys_or_role(sandbox):
    sandbox.project(
        """
        import pulumi, pulumi_aws as aws

        providers = {
            "default": None,
            "keys": aws.Provider("keys", access_key="AKIAEXAMPLE", secret_key="example", region="us-east-2"),
            "role": aws.Provider("role", assume_roles=[{"role_arn": "arn:aws:iam::210987654321:role/admin"}]),
        }
        for name, provider in providers.items():
            caller = aws.get_caller_identity_output(opts=pulumi.InvokeOptions(provider=provider))
            vpc = aws.ec2.Vpc(name, cidr_block="10.0.0.0/16", opts=pulumi.ResourceOptions(provider=provider))
            pulumi.export(name, [caller.arn, vpc.arn.apply(lambda arn: arn.split(":")[3:5])])
        """,
        config={"aws:profile": "work", "aws:region": "eu-west-3"},
    )
    run = sandbox.shell("pulumi stack init dev; pulumi up -yf; pulumi stack output --json --show-secrets > out.json")

    assert run.status == 0, run.output
    assert json.loads((sandbox.folder / "out.json").read_text()) == {
        "default": ["arn:aws:iam::123456789012:user/work", ["eu-west-3", "123456789012"]],
        "keys": ["arn:aws:iam::123456789012:user/static", ["us-east-2", "123456789012"]],
        "role": ["arn:aws:sts::210987654321:assumed-role/admin/pulumi", ["eu-west-1", "210987654321"]],
    }
