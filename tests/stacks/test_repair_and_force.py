"""The settings with which EKS repairs and upgrades a cluster reach it, and can be taken back."""

import boto3
import pytest

from tests.stacks.pieces import SMALL, deployment
from tests.support.budgets import budget
from tests.support.processes import eventually
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]


def set_and_take_back():
    stack, eks = Stack(), boto3.client("eks")

    def describe(pool, **cluster):
        stack.describe({**SMALL, **cluster, "node_pools": {"system": {"size": 1, **pool}}})

    def live():
        cluster = eks.describe_cluster(name="shop-dev")["cluster"]
        (name,) = eks.list_nodegroups(clusterName="shop-dev")["nodegroups"]
        group = eks.describe_nodegroup(clusterName="shop-dev", nodegroupName=name)["nodegroup"]
        return name, cluster["upgradePolicy"]["supportType"], cluster["zonalShiftConfig"], group["nodeRepairConfig"]

    def pod():
        return [one["metadata"]["name"] for one in stack.get("pods")["items"] if one["status"]["phase"] == "Running"]

    describe({"node_repair": True}, upgrade_policy="standard", zonal_shift=True)
    stack.up()
    group, *settings = live()
    assert settings == ["STANDARD", {"enabled": True}, {"enabled": True}]

    off = {"upgrade_policy": "extended", "zonal_shift": False}
    describe({}, **off)
    stack.up()
    assert live() == (group, "EXTENDED", {"enabled": False}, {"enabled": False})
    stack.preview("--expect-no-changes")

    stack.apply(deployment("web"), budget("web", maxUnavailable=0))
    eventually(pod, "the pod")
    held = pod()
    describe({"disk": 60}, **off)
    assert "PodEvictionFailure" in stack.up(ok=False)
    assert pod() == held
    describe({"disk": 60, "force_update": True}, **off)
    stack.up()
    eventually(lambda: pod() not in ([], held), "the pod on a new node")


def test_support_zonal_shift_repair_and_a_forced_roll(sandbox):
    sandbox.project(shipped_program(), config={"aws:region": "eu-west-1"})
    run = sandbox.call(set_and_take_back, speed=400)
    assert run.status == 0, run.output
