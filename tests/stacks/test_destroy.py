"""A destroy with load balancers inside the stack and outside it."""

import json
import subprocess
import threading

import pytest

from tests.stacks.pieces import SMALL, WITH_A_WORKLOAD, balancer_service, crd
from tests.support.processes import aws, eventually
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

ADDONS = {
    "aws-load-balancer-controller": {},
    "ingress-nginx": {"chart": {"repository": "https://kubernetes.github.io/ingress-nginx"}},
}
VOLUME = {
    "apiVersion": "v1",
    "kind": "PersistentVolume",
    "metadata": {"name": "data"},
    "spec": {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": "ebs.csi.aws.com", "volumeHandle": "vol-0abc"},
    },
}


def balancers():
    return aws("elbv2", "describe-load-balancers")["LoadBalancers"]


def recreate_until(stop, kubeconfig, manifest):
    """Plays a GitOps controller."""
    while not stop.wait(0.5):
        command = ["kubectl", f"--kubeconfig={kubeconfig}", "create", "--filename=-", "--request-timeout=5s"]
        done = subprocess.run(command, input=manifest, text=True, capture_output=True)
        if "being destroyed" in done.stderr:
            stop.set()


def terminate_when_asked(stack, done):
    """Plays Karpenter."""
    eventually(lambda: "deletionTimestamp" in stack.get("nodeclaim", "n")["metadata"], "the claim's deletion")
    done.set()
    stack.kubectl("patch", "nodeclaim", "n", "--type=merge", '--patch={"metadata": {"finalizers": null}}')


def outside_objects():
    stack = Stack()
    stack.describe({**SMALL, "addons": ADDONS})
    stack.up()
    stack.apply(
        balancer_service("stray", selector={"app": "web"}),
        VOLUME,
        *(crd(kind, "karpenter.sh", "Cluster") for kind in ("NodePool", "NodeClaim")),
    )
    eventually(lambda: len(balancers()) == 2, "the chart's balancer and the stray one")
    stack.kubectl("wait", "--for=condition=Established", "crd/nodepools.karpenter.sh", "crd/nodeclaims.karpenter.sh")
    stack.apply(
        {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "burst"}},
        {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodeClaim",
            "metadata": {"name": "n", "finalizers": ["karpenter.sh/termination"]},
        },
    )

    refused = stack.destroy(ok=False)
    assert "Service default/stray, NodePool burst" in refused, refused
    assert "Then run the failed command again" in refused
    assert not [change for change in stack.changes() if "NodeGroup" in change]
    assert len(balancers()) == 1, "the chart's went, while its controller ran"
    assert len(stack.get("nodes")["items"]) == 1

    stack.describe({**SMALL, "addons": ADDONS, "teardown": {"delete_outside_objects": True}})
    stack.up()
    gate = next(one["urn"] for one in stack.resources() if one["urn"].endswith("::shop-teardown"))
    stack.up(f"--replace={gate}")
    assert "delete-replaced Gate shop-teardown" in stack.changes()
    assert "deletionTimestamp" not in stack.get("service", "stray")["metadata"], "replacing a gate deletes nothing"

    stopped = threading.Event()
    manifest = json.dumps(balancer_service("stray", selector={"app": "web"}))
    threading.Thread(target=recreate_until, args=[stopped, "dev.kubeconfig", manifest], daemon=True).start()
    terminated = threading.Event()
    threading.Thread(target=terminate_when_asked, args=[stack, terminated], daemon=True).start()
    said = stack.destroy()
    assert terminated.is_set()
    assert stopped.is_set(), "the controller was refused"
    assert "vol-0abc" in said
    assert balancers() == []


def test_outside_objects_stop_a_destroy_before_any_node_goes_unless_they_may_be_deleted(sandbox):
    sandbox.project(WITH_A_WORKLOAD)
    run = sandbox.call(outside_objects)
    assert run.status == 0, run.output
    assert run.hazards == []
