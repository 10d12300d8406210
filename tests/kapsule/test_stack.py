"""The shipped Kapsule stack on the real engine."""

import json
import os
from pathlib import Path

import pytest
import yaml

from tests.stacks.pieces import balancer_service, deployment
from tests.support.budgets import budget
from tests.support.processes import eventually
from tests.support.sandbox import REPOSITORY, shipped_program
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

SHIPPED = yaml.safe_load((REPOSITORY / "Pulumi.kapsule.yaml").read_text())["config"]
OWN_KEY = "0badc0de-0000-4000-8000-00000000cafe"
WORKLOAD = """
import pulumi_kubernetes as k8s

on_cluster = pulumi.ResourceOptions(provider=cluster.provider)
web = k8s.core.v1.Namespace("web", opts=on_cluster)
k8s.core.v1.ConfigMap("settings", metadata={"namespace": web.metadata.name}, opts=on_cluster)
pulumi.export("listed_by_the_provider", cluster.node_pools["system"].pool.nodes)
"""
UNDER_OWN_PROVIDER = f"""
import pulumi, pulumiverse_scaleway as scw, firstup

provider = scw.Provider("own", secret_key="{OWN_KEY}", region="fr-par")
described = pulumi.Config("firstup").require_object("cluster")
firstup.cluster_from_description(described, pulumi.ResourceOptions(providers=[provider]))
"""


def outputs(stack):
    return json.loads(stack.pulumi("stack", "output", "--json"))


def batch_pool(size=None):
    """With `size`, after doing what the autoscaler does."""
    from scaleway import Client
    from scaleway.k8s.v1 import K8SV1API

    k8s = K8SV1API(Client.from_config_file_and_env())
    (cluster,) = k8s.list_clusters_all()
    (pool,) = (one for one in k8s.list_pools_all(cluster_id=cluster.id) if "batch" in one.name)
    if size is not None:
        k8s.update_pool(pool_id=pool.id, size=size)
        eventually(lambda: k8s.get_pool(pool_id=pool.id).status == "ready", "the new size")
    return pool.size, pool.min_size, pool.upgrade_policy.max_unavailable


def life_with_changes():
    stack, cluster = Stack(), SHIPPED["firstup:cluster"] | {"version": "1.34"}
    cluster["addons"] = {"external-dns": {}, "door": {"manifests": [balancer_service("door")]}}
    pools = cluster["node_pools"]
    pools["batch"] |= {"size": 1, "min_size": 0, "max_unavailable": 0, "max_surge": 1}
    stack.describe(cluster)
    assert "[mandatory]" not in (checked := stack.preview(f"--policy-pack={REPOSITORY / 'policies'}"))
    assert "[advisory]" not in checked

    stack.up()
    first = outputs(stack)
    nodes = {node["metadata"]["name"] for node in stack.get("nodes")["items"]}
    assert first["listed_by_the_provider"] == []
    assert {*first["node_names"]["system"], *first["node_names"]["batch"]} == nodes
    assert [address[:7] for address in first["node_addresses"]["system"]] == ["203.0.1"] * 2
    assert [address[:9] for address in first["node_addresses"]["batch"]] == ["172.16.8."]
    assert yaml.safe_load(Path("dev.kubeconfig").read_text())["users"][0]["user"]["token"] not in stack.export()
    assert batch_pool(size=3) == (1, 0, 0)
    stack.up("--expect-no-changes")
    stack.deploy("refresh")
    stack.up("--expect-no-changes")

    stack.apply(deployment("shop", 2), budget("shop", minAvailable=1))
    eventually(lambda: stack.get("deployment", "shop")["status"].get("readyReplicas") == 2, "the pods")
    pools["system"]["node_type"] = pools["batch"]["node_type"] = "PRO2-S"
    stack.describe(cluster)
    for deploy in (stack.preview, stack.up):
        deploy()
        steps = stack.changes()
        assert all(step.startswith("update Gate") or " Pool " in step or "-drain" in step for step in steps), steps
    assert "delete-replaced Pool shop-system" in stack.changes()
    assert batch_pool() == (3, 0, 0)
    replaced = outputs(stack)["node_names"]["system"]
    assert len(replaced) == 2
    assert not nodes & set(replaced)
    Path("replaced.json").write_text(json.dumps(replaced))

    stack.describe(cluster | {"version": "1.36"})
    assert "one minor version at a time" in stack.preview(ok=False)
    stack.describe(cluster | {"version": "1.35"})
    stack.up()
    assert {node["status"]["nodeInfo"]["kubeletVersion"][:5] for node in stack.get("nodes")["items"]} == {"v1.35"}
    assert not [step for step in stack.changes() if not step.startswith("update")]
    pools["batch"]["autoscaled"] = False
    stack.describe(cluster | {"version": "1.35"})
    stack.up()
    assert batch_pool() == (1, 0, 0), "the size in the state was 1 all along"
    del pools["batch"]["zone"]
    stack.describe(cluster | {"version": "1.35"})
    assert "Removing `zone`" in stack.preview(ok=False)
    stack.destroy()
    assert stack.resources() == []


def test_it_comes_up_changes_and_goes_down_with_no_hazard(sandbox):
    sandbox.project(shipped_program() + WORKLOAD, config=SHIPPED)
    run = sandbox.call(life_with_changes, speed=120, seed=1)
    assert (run.status, run.hazards) == (0, []), run.output

    events = [(entry["subject"], entry["event"]) for entry in run.journal]
    ready = [
        next(index for index, (subject, event) in enumerate(events) if subject.endswith(name) and event == "Ready")
        for name in json.loads((sandbox.folder / "replaced.json").read_text())
    ]
    deleting = next(index for index, (subject, event) in enumerate(events) if "pool" in subject and event == "deleting")
    assert max(ready) < deleting
    assert "upgrade requested" not in run.events("kapsule/pool/"), "the edit after the upgrade rolls no node"
    assert run.events("kapsule/balancer/") == ["ready", "deleted"]


def life_one_step_at_a_time():
    # The provider lets this override its own key. Without it, a gate that ignores the provider has no account.
    del os.environ["SCW_SECRET_KEY"]
    stack = Stack()
    stack.describe(SHIPPED["firstup:cluster"] | {"endpoint": {"allow": ["203.0.113.0/24"]}})
    stack.up("--parallel=1")
    assert OWN_KEY not in stack.export()
    stack.up("--parallel=1", "--expect-no-changes")
    stack.deploy("refresh", "--parallel=1")
    stack.destroy("--parallel=1")
    assert stack.resources() == []


def test_it_needs_no_parallelism_and_follows_an_explicit_provider(sandbox):
    sandbox.project(UNDER_OWN_PROVIDER)
    run = sandbox.call(life_one_step_at_a_time, speed=200, seed=2)
    assert (run.status, run.hazards) == (0, []), run.output
