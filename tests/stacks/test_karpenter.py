"""Karpenter on Fargate in a VPC with IPv6 and no NAT, and what becomes of its nodes without the gates."""

import json

import pytest

from tests.stacks.pieces import SMALL, deployment
from tests.support.budgets import budget
from tests.support.processes import aws, eventually
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]

ON_FARGATE = {
    **SMALL,
    "ip_family": "ipv6",
    "network": {"zone_count": 2, "nat": "none"},
    "node_pools": {},
    "fargate_profiles": {"system": {"selectors": ["kube-system"]}},
    "addons": {"karpenter": {"timeout": "8s"}},
}


def hold_a_node(stack):
    stack.apply(deployment("held"), budget("held", maxUnavailable=0))
    stack.kubectl("rollout", "status", "deployment/held")


def remove_it_from_a_cluster_that_stays():
    stack = Stack()
    stack.describe(ON_FARGATE | {"addons": {"karpenter": {}}})
    stack.up()
    hold_a_node(stack)
    stack.describe(ON_FARGATE)
    stack.up()

    # Without Karpenter a cluster on Fargate has no CNI, which is not what this is about.
    kept = {"addons": {name: {} for name in ("vpc-cni", "kube-proxy", "eks-pod-identity-agent")}}
    stack.describe(ON_FARGATE | kept)
    assert "A disruption budget" in " ".join(stack.up(ok=False).split())
    assert stack.get("deployment", "karpenter", "--namespace=kube-system")["status"]["readyReplicas"]
    assert [pod["status"]["phase"] for pod in stack.get("pods")["items"]] == ["Running"]

    stack.kubectl("delete", "poddisruptionbudget", "held")
    eventually(lambda: not stack.get("nodeclaims")["items"], "the node's end")
    stack.up()
    assert "karpenter" not in json.dumps(aws("iam", "list-roles"))
    stack.destroy()


def test_a_budget_holds_its_removal_and_keeps_the_controller(sandbox):
    sandbox.project(shipped_program(), config={"aws:region": "eu-west-1"})
    run = sandbox.call(remove_it_from_a_cluster_that_stays, speed=200)
    assert (run.status, run.hazards) == (0, []), run.output


def destroy_in_the_wrong_order():
    stack = Stack()
    stack.describe(
        SMALL | {"node_pools": {"system": {"size": 1, "taints": ["CriticalAddonsOnly"]}}, "addons": {"karpenter": {}}}
    )
    stack.up()
    hold_a_node(stack)
    # What the gate and the class's finalizer would have waited for.
    stack.kubectl("scale", "deployment/karpenter", "--namespace=kube-system", "--replicas=0")
    stack.kubectl("patch", "ec2nodeclass", "default", "--type=merge", '--patch={"metadata":{"finalizers":[]}}')
    said = stack.destroy(ok=False, env={"FIRSTUP_SKIP_GATES": "shop-karpenter-nodes-ended"})
    assert "an instance that Karpenter launched still runs in it" in " ".join(said.split())


def test_a_node_that_outlives_the_controller_leaks_and_blocks_the_network(sandbox):
    sandbox.project(shipped_program(), config={"aws:region": "eu-west-1"})
    run = sandbox.call(destroy_in_the_wrong_order, speed=400)
    assert run.status == 0, run.output
    assert set(run.hazards) == {"nodes-left-behind"}
