"""A destroy with load balancers inside the stack and outside it."""

import json
import signal
import subprocess
import threading

import pytest

import firstup
from firstup import automation
from tests.automation.clouds import KAPSULE, SPEED, kapsule_clusters
from tests.stacks.pieces import SMALL, WITH_A_WORKLOAD, balancer_service, config_map, crd, in_order
from tests.support.charts import write_chart
from tests.support.processes import aws, eventually
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack
from tests.support.tools import HAS_CURRENT_ENGINE

pytestmark = pytest.mark.engine

ADDONS = {
    "aws-load-balancer-controller": {},
    "ingress-nginx": {"chart": {"repository": "https://kubernetes.github.io/ingress-nginx"}},
}
OWN_BALANCERS = """
import pulumi_kubernetes as k8s

on_cluster = pulumi.ResourceOptions(provider=cluster.provider)
k8s.core.v1.Service("own", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}, opts=on_cluster)
k8s.helm.v3.Release("charted", chart="./chart", opts=on_cluster)
"""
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


def urn(stack, end):
    return next(one["urn"] for one in stack.resources() if one["urn"].endswith(end) and one["custom"])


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

    refused = stack.destroy("--continue-on-error", ok=False)
    assert "Service default/stray, NodePool burst" in refused, refused
    assert "Then run the failed command again" in refused
    assert not [change for change in stack.changes() if "NodeGroup" in change]
    assert len(balancers()) == 1, "the chart's went, while its controller ran"
    assert len(stack.get("nodes")["items"]) == 1

    stack.describe({**SMALL, "addons": ADDONS, "teardown": {"delete_outside_objects": True}})
    stack.up()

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
    controller = "delete Release shop-aws-load-balancer-controller"
    assert in_order(stack.changes(), "delete Gate shop-teardown", controller, "delete NodeGroup shop-system")


def test_outside_objects_stop_a_destroy_before_any_node_goes_unless_they_may_be_deleted(sandbox):
    sandbox.project(WITH_A_WORKLOAD)
    run = sandbox.call(outside_objects)
    assert run.status == 0, run.output
    assert run.hazards == []


def policies(stack):
    return stack.get("validatingadmissionpolicies,validatingadmissionpolicybindings")["items"]


def is_leaving(stack, service):
    return "deletionTimestamp" in stack.get("service", service)["metadata"]


def refusals_before_the_first_delete(stack, cluster):
    embedded, events = automation.Stack("dev", project="test"), []
    stack.describe(cluster | {"deletion_protection": True})
    stack.up()
    stack.apply(balancer_service("stray"))
    eventually(lambda: stack.get("service", "stray")["status"]["loadBalancer"], "the stray balancer")
    with pytest.raises(firstup.EngineError, match="set `deletion_protection` to false"):
        embedded.destroy(on_event=events.append)
    assert "shop-deletion-protection" in stack.destroy(ok=False)
    assert [change for change in stack.changes() if " shop" in change] == []

    stack.describe(cluster)
    stack.up()
    with pytest.raises(firstup.GateError, match="Nothing has been deleted") as refused:
        embedded.destroy(on_event=events.append)
    assert refused.value.gate == "shop-teardown"
    assert refused.value.observation.endswith(" behind: Service default/stray"), refused.value
    assert events == []


def deletes_while_the_cluster_stays(stack):
    gate = urn(stack, "::shop-teardown")
    stack.up(f"--target-replace={gate}")
    assert "delete-replaced Gate shop-teardown" in stack.changes()
    stack.destroy(f"--target={urn(stack, 'Pool::shop-batch')}", "--target-dependents")
    assert "delete Gate shop-teardown" not in stack.changes()
    # An older engine skips every `deleted_with` delete in a targeted destroy.
    if HAS_CURRENT_ENGINE:
        stack.destroy(f"--target={gate}", "--target-dependents")
        assert "delete Gate shop-teardown" in stack.changes()
    assert not is_leaving(stack, "stray")
    assert policies(stack) == []


def an_interrupted_destroy(stack):
    stack.kubectl("patch", "service", "stray", '--patch={"metadata": {"finalizers": ["example.com/hold"]}}')
    with stack.in_background("destroy") as (engine, _):
        eventually(lambda: is_leaving(stack, "stray") or engine.poll() is not None, "the gate's delete")
        assert len(policies(stack)) == 2
        engine.send_signal(signal.SIGINT)
        assert engine.wait() != 0
    assert policies(stack) == []
    assert len(stack.get("nodes")["items"]) == 2, "the gate runs before any pool goes"
    assert stack.get("configmap", "controller"), "and before the balancer controller does"
    stack.kubectl("patch", "service", "stray", "--type=merge", '--patch={"metadata": {"finalizers": null}}')


def a_cluster_that_lives_on():
    addons = {"controller": {"manifests": [config_map("controller")], "namespace": "default", "provides": "balancers"}}
    stack, cluster = Stack(), KAPSULE | {"node_pools": {"system": {"size": 1}, "batch": {"size": 1}}, "addons": addons}
    refusals_before_the_first_delete(stack, cluster)

    stack.describe(cluster | {"teardown": {"delete_outside_objects": True}})
    stack.up()
    deletes_while_the_cluster_stays(stack)

    stack.up()
    an_interrupted_destroy(stack)
    automation.Stack("dev", project="test").destroy()
    assert kapsule_clusters() == []


@pytest.mark.long
@pytest.mark.oldest_engine
def test_a_cluster_that_lives_on_keeps_its_outside_objects_and_gets_no_admission_policy(sandbox):
    sandbox.project(shipped_program() + OWN_BALANCERS)
    write_chart(sandbox.folder / "chart", balancer_service("charted"))
    run = sandbox.call(a_cluster_that_lives_on, speed=SPEED)
    assert run.status == 0, run.output
    assert run.hazards == []
