"""EKS without node groups, and what happens to a cluster after its first day."""

import json

import boto3
import pytest
from botocore.exceptions import ClientError

from tests.sandbox.parts_stack import PROGRAM, PartsStack, manifest, pod
from tests.stacks.pieces import balancer_service
from tests.support.processes import eventually

pytestmark = [pytest.mark.engine, pytest.mark.long]


def run_on_fargate():
    stack = PartsStack(key=True)
    stack.build()
    stack.apply(pod("early"))
    both = {"fargate": ["default", "kube-system"]}
    stack.build(**both, addons=["coredns", "kube-proxy"], objects=[pod("late")], lookup=True)
    assert json.loads(stack.pulumi("stack", "output", "found", "--json")) == ["ACTIVE", ["secrets"]]
    placed = [(each["metadata"]["name"], each["spec"].get("nodeName")) for each in stack.get("pods", "-A")["items"]]
    assert sorted(name.partition("-")[0] for name, node in placed if node) == ["coredns", "coredns", "late"]
    assert [name for name, node in placed if not node] == ["early"]
    assert len({node for _, node in placed if node and node.startswith("fargate-")}) == 3

    def image():
        return stack.get("deployment/coredns", "-nkube-system")["spec"]["template"]["spec"]["containers"][0]["image"]

    take_over = ("set", "image", "deployment/coredns", "coredns=theirs:1", "-nkube-system")
    stack.kubectl(*take_over)
    eventually(lambda: image() != "theirs:1", "EKS putting its image back")
    stack.build(**both)
    stack.kubectl(*take_over)
    stack.build(fargate=["kube-system"])  # Deleting a profile takes longer than EKS needs to notice.
    assert image() == "theirs:1"
    stack.destroy()


def test_fargate_takes_only_later_pods_and_eks_guards_an_image_until_it_lets_go(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(run_on_fargate, speed=400)

    assert run.status == 0, run.output
    assert run.hazards == ["addon-reverted"]


def run_in_auto_mode():
    stack, eks = PartsStack(auto=True, provider={"upsert_existing_objects": True}), boto3.client("eks")
    existing = manifest("v1", "Namespace", "default", {"taken": "over"})
    stack.build(objects=[existing])
    assert stack.get("nodes")["items"] == []
    objects = [existing, pod("web"), balancer_service("web")]
    stack.build(objects=objects)
    (node,) = stack.get("nodes")["items"]
    assert node["metadata"]["labels"]["karpenter.sh/nodepool"] == "general-purpose"
    assert stack.get("service/web")["metadata"]["finalizers"] == ["service.eks.amazonaws.com/resources"]
    stack.kubectl("delete", "service/web")

    stack.build(objects=objects, private=True, protected=True, key=True)
    assert "cluster is unreachable" in stack.deploy("refresh", ok=False)
    with pytest.raises(ClientError, match="deletion protection"):
        eks.delete_cluster(name="c")
    eks.update_cluster_config(name="c", deletionProtection=False)
    eventually(lambda: eks.describe_cluster(name="c")["cluster"]["status"] == "ACTIVE", "the end of the update")
    eks.delete_cluster(name="c")
    eventually(lambda: not eks.list_clusters()["clusters"], "the cluster's deletion")
    assert "no such host" in stack.destroy(ok=False)
    stack.deploy("refresh", env={"PULUMI_K8S_DELETE_UNREACHABLE": "true"})
    stack.destroy()


def test_auto_mode_starts_nodes_on_demand_and_a_cluster_can_be_hidden_or_lost(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(run_in_auto_mode, speed=400)

    assert run.status == 0, run.output
    assert run.events("eks/balancer/") == ["created", "deleted"]
    assert set(run.hazards) <= {"api-unreachable", "nxdomain-served"}
