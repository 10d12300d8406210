"""Load balancers that a cluster makes, and what they do to a destroy."""

import json

import boto3
import pytest

from tests.sandbox.parts_stack import CONTROLLER, PROGRAM, PartsStack, manifest
from tests.stacks.pieces import balancer_service
from tests.support.processes import eventually
from tests.support.tools import HAS_REAL_PLUGIN, deadline


def strand_balancers():
    stack, classic, modern = PartsStack(nodes=True, identity=True), boto3.client("elb"), boto3.client("elbv2")
    stack.build()
    stack.apply(balancer_service("outside"))
    (outside,) = eventually(lambda: classic.describe_load_balancers()["LoadBalancerDescriptions"], "a classic balancer")
    outside = outside["LoadBalancerName"]
    tags = classic.describe_tags(LoadBalancerNames=[outside])["TagDescriptions"][0]["Tags"]
    assert {tag["Key"]: tag["Value"] for tag in tags} == {
        "kubernetes.io/cluster/c": "owned",
        "kubernetes.io/service-name": "default/outside",
    }

    backend = {"service": {"name": "site", "port": {"number": 80}}}
    limit = {"pulumi.com/timeoutSeconds": str(deadline(cloud=600, real=45))}
    spec = {"ingressClassName": "alb", "defaultBackend": backend}
    site = manifest("networking.k8s.io/v1", "Ingress", "site", limit, spec=spec)
    stack.build(charts=CONTROLLER)
    binding = json.dumps(manifest("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", "none", spec={}))
    eventually(lambda: "denied" in stack.kubectl("create", "-f-", stdin=binding, ok=False), "the webhook's answer")
    stack.build(charts=CONTROLLER, objects=[site])
    (inside,) = modern.describe_load_balancers()["LoadBalancers"]
    assert stack.get("ingress", "site")["status"]["loadBalancer"]["ingress"] == [{"hostname": inside["DNSName"]}]
    tags = modern.describe_tags(ResourceArns=[inside["LoadBalancerArn"]])["TagDescriptions"][0]["Tags"]
    assert {"Key": "elbv2.k8s.aws/cluster", "Value": "c"} in tags

    stack.build(objects=[site])
    stuck = "ingress.k8s.aws/resources" if HAS_REAL_PLUGIN else "timed out waiting for Ingress default/site"
    assert stuck in stack.destroy(ok=False)
    stack.kubectl("patch", "ingress", "site", "--type=merge", '--patch={"metadata": {"finalizers": null}}')
    assert f"the load balancer {outside}" in stack.destroy(ok=False)
    classic.delete_load_balancer(LoadBalancerName=outside)
    assert f"the load balancer {inside['LoadBalancerName']}" in stack.destroy(ok=False)
    modern.delete_load_balancer(LoadBalancerArn=inside["LoadBalancerArn"])
    stack.destroy()


@pytest.mark.engine
@pytest.mark.long
@pytest.mark.release
def test_a_balancer_that_outlives_its_controller_or_its_cluster_stops_the_destroy(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(strand_balancers, speed=400)

    assert run.status == 0, run.output
    assert run.hazards == ["finalizer-stuck", "balancer-left-behind", "balancer-left-behind"]
