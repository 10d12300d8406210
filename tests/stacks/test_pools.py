"""EKS pools change without an outage. One cluster goes through every edit, and the test reads what was seen."""

import json
from pathlib import Path

import boto3
import pytest

from tests.stacks.pieces import SMALL, deployment
from tests.support.budgets import budget
from tests.support.processes import eventually
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]

CLUSTER = {"clusterName": "shop-dev"}
OLD_RELEASE = f"{SMALL['version']}.0-20250101"
# A group with nothing to protect it, to show what the cloud does to one.
PLAIN_GROUP = """
import pulumi_aws as aws

if most := pulumi.Config().get_int("plain"):
    system = cluster.node_pools["system"]
    aws.eks.NodeGroup(
        "plain",
        cluster_name=cluster.cluster_name,
        node_role_arn=system.role.arn,
        subnet_ids=cluster.subnet_ids,
        labels={"pool": "plain"},
        taints=[{"key": "plain", "effect": "NO_SCHEDULE"}],
        scaling_config={"min_size": 1, "desired_size": 1, "max_size": most},
        opts=pulumi.ResourceOptions(depends_on=cluster.ready, ignore_changes=["scalingConfig.desiredSize"]),
    )
"""


def groups(prefix):
    eks = boto3.client("eks")
    names = [name for name in eks.list_nodegroups(**CLUSTER)["nodegroups"] if name.startswith(prefix)]
    return [eks.describe_nodegroup(**CLUSTER, nodegroupName=name)["nodegroup"] for name in names]


def sizes(prefix):
    return [[group["scalingConfig"][f"{key}Size"] for key in ("min", "desired", "max")] for group in groups(prefix)]


def autoscale(prefix, size):
    (group,) = groups(prefix)
    scaling = {"desiredSize": size}
    boto3.client("eks").update_nodegroup_config(**CLUSTER, nodegroupName=group["nodegroupName"], scalingConfig=scaling)
    eventually(lambda: groups(prefix)[0]["status"] == "ACTIVE", "the new size")


def volume(prefix):
    template = groups(prefix)[0]["launchTemplate"]
    query = {"LaunchTemplateId": template["id"], "Versions": [template["version"]]}
    (version,) = boto3.client("ec2").describe_launch_template_versions(**query)["LaunchTemplateVersions"]
    ebs = version["LaunchTemplateData"]["BlockDeviceMappings"][0]["Ebs"]
    return [ebs["VolumeType"], ebs.get("Iops"), ebs.get("Throughput")]


def cordoned(stack, pool):
    nodes = stack.get("nodes", f"--selector=pool={pool}")["items"]
    return sorted(node["spec"].get("unschedulable", False) for node in nodes)


def held_on(pool):
    """A pod on that pool, with a budget that never lets it go."""
    app = deployment(f"on-{pool}")
    pod = app["spec"]["template"]["spec"]
    pod |= {"nodeSelector": {"pool": pool}, "tolerations": [{"key": pool, "operator": "Exists"}]}
    return app, budget(f"on-{pool}", maxUnavailable=0)


def held_pods(stack):
    names = (pod["metadata"]["name"] for pod in stack.get("pods")["items"])
    return {name.split("-")[1]: name for name in names if name.startswith("on-")}


def look(stack, succeeded, said):
    cordons = {pool: cordoned(stack, pool) for pool in ("system", "spare")}
    return {"succeeded": succeeded, "said": said, "sizes": sizes("shop-system"), "pods": held_pods(stack), **cordons}


def edit_pools():
    stack, seen = Stack(), {}
    pinned = {"size": 0, "release_version": OLD_RELEASE}

    def up(plain, **pools):
        labelled = {name: pool | {"labels": {"pool": name}} for name, pool in pools.items()}
        stack.describe({**SMALL, "node_pools": labelled | {"pinned": pinned}})
        stack.configure("test:plain", plain)
        return stack.attempt("up")

    def are_running():
        apps = stack.get("deployments")["items"]
        return all(app["status"].get("readyReplicas") == app["spec"]["replicas"] for app in apps)

    system = {"autoscaled": True, "min_size": 1, "max_size": 4}
    rates, spare, short = {"disk": {"iops": 4000, "throughput": 200}}, {"size": 1}, {"timeout": "8s"}
    assert up(2, system=system | rates, spare=spare)[0]
    autoscale("shop-system", 3)
    autoscale("plain", 2)

    system["max_size"] = 8
    assert up(3, system=system | rates | short, spare=spare | short)[0]
    seen["edited"] = {"sizes": sizes("shop-system") + sizes("plain"), "steps": stack.changes()}

    stack.apply(deployment("web", 2), budget("web", minAvailable=1), *held_on("system"), *held_on("spare"))
    eventually(are_running, "the pods")
    seen["pods"] = held_pods(stack)
    system["disk"] = {"type": "gp2"}
    seen["removed"] = look(stack, *up(3, system=system))
    seen["replaced"] = look(stack, *up(3, system=system, spare=spare))

    stack.kubectl("delete", "poddisruptionbudget", "on-system")
    stack.apply(*held_on("plain"))
    eventually(are_running, "the pods")
    pinned["metadata_hop_limit"] = 2
    seen["resumed"] = look(stack, *up(0, system=system, spare=spare)) | {"volume": volume("shop-system")}
    seen["pinned"] = [[group["releaseVersion"], group["launchTemplate"]["version"]] for group in groups("shop-pinned")]
    stack.destroy()
    Path("seen.json").write_text(json.dumps(seen))


def test_a_pool_keeps_its_size_gets_its_defaults_back_and_is_drained_within_budgets(sandbox):
    sandbox.project(shipped_program() + PLAIN_GROUP)
    run = sandbox.call(edit_pools, speed=200)
    assert run.status == 0, run.output
    seen = json.loads((sandbox.folder / "seen.json").read_text())
    edited, removed, replaced, resumed = (seen[step] for step in ("edited", "removed", "replaced", "resumed"))

    assert edited["sizes"] == [[1, 3, 8], [1, 1, 3]]
    assert [step for step in edited["steps"] if not step.startswith("update")] == []

    for pool, blocked in (("spare", removed), ("system", replaced)):
        assert (blocked["succeeded"], blocked["sizes"], blocked["pods"]) == (False, [[1, 3, 8]] * 2, seen["pods"])
        assert f"shop-{pool}-drain: not ready after" in blocked["said"]
        assert f"default/{seen['pods'][pool]} may not be evicted" in blocked["said"]
        assert f"disruption budget on-{pool}" in blocked["said"]
        assert "Traceback" not in blocked["said"]
    assert (removed["spare"], replaced["spare"]) == ([True], [False]), "a pool that comes back takes pods again"
    assert replaced["system"] == [False] * 3 + [True] * 3

    assert (resumed["succeeded"], resumed["sizes"], resumed["system"]) == (True, [[1, 3, 8]], [False] * 3)
    assert resumed["volume"] == ["gp2", None, None]
    assert seen["pinned"] == [[OLD_RELEASE, "2"]]

    harms = [entry for entry in run.journal if "hazard" in entry and "plain" in entry["subject"]]
    assert [harm["hazard"] for harm in harms] == ["stale-size", "budget-ignored"]
    assert [entry for entry in run.journal if "hazard" in entry] == harms
    (deleting,) = (e for e in run.journal if (e["subject"], e["event"]) == (harms[1]["subject"], "DELETING"))
    assert harms[1]["cloud_t"] - deleting["cloud_t"] >= 300
