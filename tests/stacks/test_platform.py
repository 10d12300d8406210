"""examples/platform: it comes up, loses parts while the cluster stays, and goes down past all that could hold it."""

import json
from pathlib import Path

import pytest
import yaml

from tests.stacks.pieces import balancer_service, deployment
from tests.support.budgets import budget
from tests.support.processes import aws, eventually, shell
from tests.support.sandbox import REPOSITORY
from tests.support.stack import Stack

EXAMPLE = REPOSITORY / "examples/platform"


def test_it_fits_in_sixty_lines_of_config_and_twenty_of_python():
    assert len((EXAMPLE / "Pulumi.dev.yaml").read_text().splitlines()) <= 60
    assert len((EXAMPLE / "__main__.py").read_text().splitlines()) <= 20


def deploy_as_argo_cd(stack, name):
    """A load balancer, as Argo CD would have made it from the root application."""
    service = balancer_service(name)
    service["metadata"]["annotations"] = {"argocd.argoproj.io/tracking-id": f"root:/Service:default/{name}"}
    stack.apply(service)
    eventually(lambda: stack.get("service", name)["status"]["loadBalancer"], "its address")


def live_through():
    stack = Stack()
    description = yaml.safe_load(Path("Pulumi.dev.yaml").read_text())["config"]["firstup:cluster"]
    stack.up()
    assert json.loads(shell("firstup", "check", "-", "--format=json", stdin=stack.export()))["findings"] == []
    stack.preview("--expect-no-changes")
    (pod,) = stack.get("pods", "--namespace=web")["items"]
    assert "AWS_CONTAINER_CREDENTIALS_FULL_URI" in json.dumps(pod["spec"])
    assert "karpenter.sh/nodepool" in stack.get("node", pod["spec"]["nodeName"])["metadata"]["labels"]
    (default,) = stack.get("storageclasses")["items"]
    assert default["parameters"] == {"type": "gp3", "encrypted": "true"}

    deploy_as_argo_cd(stack, "shop")
    root = description["addons"]["argo-cd"].pop("root_application")
    stack.describe(description)
    stack.up()
    assert stack.get("applications", "--namespace=argocd")["items"] == []
    assert "deletionTimestamp" not in stack.get("service", "shop")["metadata"], "what Argo CD deployed stays"
    description["addons"]["argo-cd"]["root_application"] = root | {"wait": True}
    stack.describe(description)
    stack.up()

    stack.apply(deployment("held"), budget("held", maxUnavailable=0))
    stack.kubectl("rollout", "status", "deployment/held")
    stack.destroy()
    assert aws("elbv2", "describe-load-balancers")["LoadBalancers"] == []


@pytest.mark.engine
@pytest.mark.long
def test_neither_a_finalizer_nor_a_budget_holds_its_destroy(sandbox):
    sandbox.project(EXAMPLE)
    run = sandbox.call(live_through, speed=200)
    assert (run.status, run.hazards) == (0, []), run.output
    assert "inert" not in run.events("")
    nodes = run.events("eks/karpenter/")
    assert nodes.count("launched") == nodes.count("terminated") > 0
