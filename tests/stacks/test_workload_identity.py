"""Pods get their role with the gate and miss it without, on Auto Mode's nodes from a pool of the user's own."""

import json

import pytest

from tests.stacks.pieces import SMALL
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]

PROGRAM = """
import json, os, pulumi, pulumi_kubernetes as k8s, firstup

cluster = firstup.cluster_from_config()
pulumi.export("kubeconfig", cluster.kubeconfig)
for name, keys in json.loads(os.environ["IDENTITIES"]).items():
    # By its name, as another stack would have it.
    where = "shop-dev" if keys.pop("by_name", False) else cluster
    keys = {"service_account": name, "policies": ["AmazonS3ReadOnlyAccess"], **keys}
    identity = firstup.WorkloadIdentity(name, cluster=where, namespace="web", **keys)
    on = pulumi.ResourceOptions(provider=cluster.provider, depends_on=[identity])
    if keys.get("create_service_account") is False:
        metadata = {"name": name, "namespace": "web", "annotations": identity.annotations}
        on.depends_on = [k8s.core.v1.ServiceAccount(name, metadata=metadata, opts=on)]
    spec = {"service_account_name": keys["service_account"], "containers": [{"name": name, "image": "nginx:1.27"}]}
    k8s.core.v1.Pod(name, metadata={"name": name, "namespace": "web"}, spec=spec, opts=on)
"""
REFERENCE = {"group": "eks.amazonaws.com", "kind": "NodeClass", "name": "firstup"}
POOL = {
    "apiVersion": "karpenter.sh/v1",
    "kind": "NodePool",
    "metadata": {"name": "apps"},
    "spec": {"template": {"spec": {"nodeClassRef": REFERENCE}}},
}
CLUSTER = {
    **SMALL,
    "node_pools": {},
    "auto_mode": {"node_pools": []},
    "addons": {"nodes": {"manifests": [POOL]}},
    "security_group_rules": {"vpn": {"ports": 443, "cidr": "10.8.0.0/16"}},
}


def give_roles():
    stack = Stack()
    stack.describe(CLUSTER)

    def up(identities, ok=True, **variables):
        stack.up(ok=ok, env={"IDENTITIES": json.dumps(identities), **variables})
        pods = stack.get("pods", "--namespace=web")["items"]
        return {
            pod["metadata"]["name"]: {one["name"] for one in pod["spec"]["containers"][0].get("env", [])}
            for pod in pods
        }

    first = {"agent": {}, "irsa": {"mode": "irsa"}, "own": {"mode": "irsa", "create_service_account": False}}
    seen = up(first)
    assert "AWS_CONTAINER_CREDENTIALS_FULL_URI" in seen["agent"]
    assert "AWS_ROLE_ARN" in seen["irsa"] & seen["own"]

    kept = {"agent": {}, "own": first["own"], "named": {"by_name": True, "mode": "irsa"}}
    assert "AWS_ROLE_ARN" in up(kept)["named"]
    assert "annotations" not in stack.get("serviceaccount", "irsa", "--namespace=web")["metadata"]

    # The association of `agent` outranks an annotation, so this pod would start with another role than its own.
    outranked = {"second": {"service_account": "agent", "mode": "irsa", "timeout": "2s"}}
    assert "second" not in up(kept | outranked, ok=False)
    assert "AWS_ROLE_ARN" not in up(kept | outranked, FIRSTUP_SKIP_GATES="second-injected")["second"]
    stack.destroy()


def test_a_pod_gets_its_role_only_behind_the_gate(sandbox):
    sandbox.project(PROGRAM, config={"aws:region": "eu-west-1"})
    run = sandbox.call(give_roles, speed=300)
    assert (run.status, run.hazards) == (0, []), run.output
