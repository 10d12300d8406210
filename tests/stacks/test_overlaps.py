"""Steps that need not wait for each other do not, as the order of the cloud's journal shows."""

import json
import re

import pytest

from tests.stacks.pieces import SMALL, WITH_A_WORKLOAD
from tests.support.budgets import budget
from tests.support.processes import shell
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]
# On the fast clock, these two would be over before a busy machine had started the step that is to overlap them.
SLOWER_CLOUD = """
import sys

if "firstup_sandbox.cloud" in sys.orig_argv:
    from firstup_sandbox.core import delays

    delays.ADDON_INSTALL = delays.NAT_DELETE = delays.Delay(900, 900, 900)
"""


def create_upgrade_and_destroy():
    stack, pools = Stack(), {"system": {"size": 3, "upgrade": "new-group"}}
    stack.describe({**SMALL, "node_pools": pools})
    stack.up()
    assert not json.loads(shell("python", "-m", "firstup", "check", "--format=json", "-", stdin=stack.export()))[
        "findings"
    ]
    stack.apply(budget("web", maxUnavailable=1))
    stack.describe({**SMALL, "node_pools": pools, "version": "1.35"})
    stack.up()
    assert "replace NodeGroup shop-system" in stack.changes()
    versions = [node["status"]["nodeInfo"]["kubeletVersion"][:5] for node in stack.get("nodes")["items"]]
    assert versions == ["v1.35"] * 3
    stack.destroy()


def test_nodes_boot_beside_the_cni_a_new_group_upgrades_them_and_the_cluster_goes_beside_the_nat(sandbox):
    sandbox.project(WITH_A_WORKLOAD)
    hook = sandbox.write("slow/sitecustomize.py", SLOWER_CLOUD)
    run = sandbox.call(create_upgrade_and_destroy, speed=120, env={"PYTHONPATH": str(hook.parent)})
    assert (run.status, run.hazards) == (0, []), run.output

    def at(subject, event):
        return [n for n, one in enumerate(run.journal) if re.match(subject, one["subject"]) and one["event"] == event]

    group, cni = "eks/nodegroup/", "eks/addon/shop-dev/vpc-cni"
    assert at(cni, "CREATING")[0] < at(group, "CREATING")[0]
    assert at(group, "ACTIVE")[1] < at(group, "DELETING")[0]
    assert not at(group, "UPDATING")
    assert at("eks/addon/shop-dev/coredns", "DELETED")[0] < at(group, "DELETING")[1]
    assert not at(group, "pods ended")
    assert not at("ec2/eni-", "detached"), "nothing leaks with typical timing"
    assert at(group, "DELETED")[1] < at(cni, "DELETING")[0]
    assert at("eks/cluster/", "DELETING")[0] < at("ec2/nat", "deleted")[0]
    assert at(group, "CREATING")[0] < at(cni, "ACTIVE")[0]
