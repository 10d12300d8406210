"""The guard on the real engine: each way in which a run could replace a control plane or its network."""

import json
from pathlib import Path

import pytest

from tests.support.processes import aws
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]

PROGRAM = """
    import pulumi

    import firstup

    firstup.EksControlPlane("shop", **pulumi.Config().require_object("fields"))
"""
EKS = {
    "version": "1.34",
    "encryption": True,
    "network": {"zone_count": 2, "nat": "single"},
    "endpoint": {"reachable": False},
}
KAPSULE = {"kind": "kapsule", "name": "shop", "version": "1.34", "node_pools": {"system": {"size": 1}}}
OPT_IN = {"FIRSTUP_ALLOW_DATA_LOSS": "shop"}


def refused(stack, fields, *flags):
    """What an `up` with no preview says, having changed nothing."""
    stack.configure("firstup:cluster" if "kind" in fields else "fields", fields)
    output = stack.up(*flags, ok=False)
    assert [change for change in stack.changes() if " Gate " not in change] == [], output
    assert "FIRSTUP_ALLOW_DATA_LOSS=shop" in output, output
    assert "Traceback" not in output, output
    return output


def urn_of(stack, kind):
    return next(one["urn"] for one in stack.resources() if one["custom"] and one["type"].endswith(f":{kind}"))


def forget_the_guards(stack):
    """Leaves the state as release 0.1.0 would have it."""
    state = json.loads(stack.export())
    resources = state["deployment"]["resources"]
    gone = {one["urn"] for one in resources if one["urn"].endswith(("-guard", "-backstop"))}
    resources[:] = [one for one in resources if one["urn"] not in gone]
    for one in resources:
        one["dependencies"] = [urn for urn in one.get("dependencies", []) if urn not in gone]
        one.pop("replaceOnChanges", None)
    Path("old.json").write_text(json.dumps(state))
    stack.pulumi("stack", "import", "--file=old.json")


def key_in_use():
    (config,) = aws("eks", "describe-cluster", "--name=shop-dev")["cluster"]["encryptionConfig"]
    return config["provider"]["keyArn"]


def edit_eks():
    stack = Stack()
    # EKS refuses this first create, after the network is there. Its keys are then still free.
    missing = "arn:aws:iam::123456789012:role/missing"
    first = {"role_arn": missing, "network": {**EKS["network"], "cidr": "10.9.0.0/16"}}
    stack.configure("fields", EKS | first)
    stack.up(ok=False)
    assert "create Vpc shop" in stack.changes()
    stack.configure("fields", EKS)
    stack.up()

    own_key, other_key = key_in_use(), aws("kms", "create-key")["KeyMetadata"]["Arn"]
    new_key = EKS | {"encryption": {"key_arn": other_key}}
    new_range = EKS | {"network": {**EKS["network"], "cidr": "10.1.0.0/16"}}
    stack.configure("fields", new_range)
    assert "Changing `network.cidr` from 10.0.0.0/16 to 10.1.0.0/16 would replace" in stack.preview(ok=False)
    assert "Changing `encryption`" in refused(stack, new_key)
    assert "would replace the VPC" in refused(stack, new_range, "--target", urn_of(stack, "Vpc"))
    assert "would replace the control plane" in refused(stack, EKS, "--replace", urn_of(stack, "Cluster"))

    forget_the_guards(stack)
    assert "Changing `encryption`" in refused(stack, new_key)
    forget_the_guards(stack)
    assert "Changing `network.cidr`" in refused(stack, new_range)
    assert "`cluster_name`" in refused(stack, EKS | {"cluster_name": "other"})
    stack.configure("fields", EKS)
    stack.up()
    assert [change for change in stack.changes() if " Gate " not in change] == []
    assert key_in_use() == own_key

    aws("kms", "create-alias", "--alias-name=alias/other", f"--target-key-id={other_key}")
    stack.configure("fields", EKS | {"encryption": {"key_arn": f"{other_key.rpartition(':')[0]}:alias/other"}})
    assert "FIRSTUP_ALLOW_DATA_LOSS is set for shop" in stack.up(env=OPT_IN)
    assert key_in_use() == other_key
    stack.destroy()
    assert stack.resources() == []


def edit_kapsule():
    stack = Stack()
    dedicated = KAPSULE | {"type": "kapsule-dedicated-8"}
    stack.describe(dedicated)
    stack.up()
    assert "Changing `type` from kapsule-dedicated-8 to kapsule would replace" in refused(stack, KAPSULE)
    calico = dedicated | {"cni": "calico"}
    assert "would replace the control plane" in refused(stack, calico, "--target", urn_of(stack, "Cluster"))
    assert "Changing `name` from shop to store" in refused(stack, dedicated | {"name": "store"})
    forget_the_guards(stack)
    assert "`network.cidr`" in refused(stack, dedicated | {"network": {"cidr": "172.20.8.0/22"}})
    stack.describe(calico)
    stack.up(env=OPT_IN)
    assert "create-replacement Cluster shop" in stack.changes()
    # The engine asks the backstop about this too, but it is no replacement.
    stack.destroy("--target", urn_of(stack, "Cluster"), "--target-dependents")
    assert "delete Cluster shop" in stack.changes()


@pytest.mark.parametrize("edit", [edit_eks, edit_kapsule])
def test_only_the_opt_in_lets_a_run_replace_a_cluster_that_exists(sandbox, edit):
    sandbox.project(PROGRAM if edit is edit_eks else shipped_program(), config={"aws:region": "eu-west-1"})
    run = sandbox.call(edit, speed=240)
    assert run.status == 0, run.output
