"""Steps that need not wait for each other do not, as the order of the cloud's journal shows."""

import contextlib
import json
import re
import subprocess
from functools import partial

import pytest

from tests.stacks.pieces import SMALL, WITH_A_WORKLOAD, deployment
from tests.support.budgets import budget
from tests.support.cloud_delays import with_delays
from tests.support.processes import shell
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]


def places(run, subject, event):
    return [n for n, one in enumerate(run.journal) if re.match(subject, one["subject"]) and one["event"] == event]


@contextlib.contextmanager
def available_replicas(stack, name):
    """Afterwards, the list has each number that the Deployment reported meanwhile."""
    command = ["kubectl", f"--kubeconfig={stack.name}.kubeconfig", "get", "deployment", name, "--watch"]
    command.append('--output=jsonpath={.status.availableReplicas}{"\\n"}')
    counts = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        try:
            yield counts
        finally:
            watch.terminate()
        counts += [int(line.strip() or 0) for line in watch.stdout]


def create_upgrade_and_destroy():
    stack, pools = Stack(), {"system": {"size": 3, "upgrade": "new-group"}}
    stack.describe({**SMALL, "node_pools": pools})
    stack.up()
    assert not json.loads(shell("python", "-m", "firstup", "check", "--format=json", "-", stdin=stack.export()))[
        "findings"
    ]
    stack.apply(budget("web", maxUnavailable=1), deployment("no-budget", 3))
    stack.kubectl("rollout", "status", "deployment/no-budget", "--timeout=120s")
    stack.describe({**SMALL, "node_pools": pools, "version": "1.35"})
    with available_replicas(stack, "no-budget") as counts:
        stack.up()
    assert min(counts) == 2
    assert "replace NodeGroup shop-system" in stack.changes()
    versions = [node["status"]["nodeInfo"]["kubeletVersion"][:5] for node in stack.get("nodes")["items"]]
    assert versions == ["v1.35"] * 3
    stack.destroy()


def test_nodes_boot_beside_the_cni_a_new_group_upgrades_them_and_the_cluster_goes_beside_the_nat(sandbox):
    sandbox.project(WITH_A_WORKLOAD)
    run = sandbox.call(
        create_upgrade_and_destroy, speed=120, env=with_delays(sandbox, ADDON_INSTALL=900, NAT_DELETE=900)
    )
    assert (run.status, run.hazards) == (0, []), run.output

    at = partial(places, run)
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


def auto_mode_up_and_down():
    stack = Stack()
    stack.describe({**SMALL, "node_pools": {}, "auto_mode": True})
    stack.up()
    assert stack.get("deployment", "web")["status"]["availableReplicas"] == 1
    stack.preview("--expect-no-changes")
    stack.destroy()


def test_auto_modes_control_plane_starts_beside_the_nat_and_its_nodes_after_it(sandbox):
    sandbox.project(WITH_A_WORKLOAD)
    # A node could boot long before the NAT gateway is there.
    delays = with_delays(sandbox, NAT_CREATE=540, CLUSTER_CREATE=10, NODE_BOOT=10)
    run = sandbox.call(auto_mode_up_and_down, speed=25, env=delays)
    assert (run.status, run.hazards) == (0, []), run.output
    at = partial(places, run)
    assert at("eks/cluster/", "CREATING")[0] < at("ec2/nat", "available")[0] < at("node/", "registered")[0]
