"""Day two: upgrades, replaced pools, and add-ons that come, change and go."""

import pytest

from tests.stacks.pieces import SMALL, WITH_A_WORKLOAD, config_map, crd, deployment, in_order
from tests.support.processes import aws, eventually
from tests.support.stack import Stack

pytestmark = pytest.mark.engine


def touched_kinds(stack, *operations):
    return {change.split()[1] for change in stack.changes() if change.startswith(operations)}


def upgrade_and_replace():
    stack = Stack()
    stack.describe({**SMALL, "version": "1.33"})
    stack.up()
    web = stack.get("deployment", "web")["metadata"]["uid"]

    for change, reason in [
        ({"version": "1.35"}, 'it upgrades one minor version at a time. Set `version` to "1.34" first'),
        ({"version": "1.32"}, "Kubernetes cannot go from 1.33 to 1.32"),
        ({"version": "1.33", "addons": {"coredns": {"version": "v1.8.7-eksbuild.1"}}}, "plugins in its Corefile"),
    ]:
        stack.describe({**SMALL, **change})
        refused = stack.preview(ok=False)
        assert reason in refused, refused
        assert "Traceback" not in refused, refused

    stack.describe(SMALL)
    stack.preview()
    assert not touched_kinds(stack, "replace", "create", "delete")
    stack.up()
    assert in_order(
        stack.changes(),
        *("update Cluster shop", "update Gate shop-api", "update NodeGroup shop-system"),
        *("update Gate shop-system-nodes", "update Addon shop-coredns", "update Gate shop-coredns"),
    ), stack.changes()
    assert {node["status"]["nodeInfo"]["kubeletVersion"][:5] for node in stack.get("nodes")["items"]} == {"v1.34"}
    assert not [change for change in stack.changes() if change.endswith("-version")], "a record needs no row"
    stack.describe({**SMALL, "version": "1.33"})
    assert "cannot go from 1.34 to 1.33" in stack.preview(ok=False)

    stack.describe({**SMALL, "node_pools": {"system": {"size": 1, "instance_types": ["m7g.large"]}}})
    stack.preview()
    assert touched_kinds(stack, "replace") == {"NodeGroup", "Gate"}
    stack.up()
    assert in_order(
        stack.changes(),
        *("create-replacement NodeGroup shop-system", "update Gate shop-system-nodes"),
        "delete-replaced NodeGroup shop-system",
    ), stack.changes()
    assert stack.get("deployment", "web")["metadata"]["uid"] == web

    # Deleted out of band: gates ask EKS, and the user vouches for their own objects.
    (group,) = aws("eks", "list-nodegroups", "--cluster-name=shop-dev")["nodegroups"]
    aws("eks", "delete-nodegroup", "--cluster-name=shop-dev", f"--nodegroup-name={group}")
    eventually(lambda: not aws("eks", "list-nodegroups", "--cluster-name=shop-dev")["nodegroups"], "no node group")
    aws("eks", "delete-cluster", "--name=shop-dev")
    eventually(lambda: not aws("eks", "list-clusters")["clusters"], "no cluster")
    stack.destroy(env={"PULUMI_K8S_DELETE_UNREACHABLE": "true"})
    assert stack.resources() == []
    assert aws("ec2", "describe-vpcs", "--filters=Name=tag:Name,Values=shop")["Vpcs"] == []


def test_upgrades_go_in_order_replace_no_object_and_a_lost_cluster_is_destroyed(sandbox):
    sandbox.project(WITH_A_WORKLOAD)
    run = sandbox.call(upgrade_and_replace)
    assert run.status == 0, run.output
    pool_deletes = (e for e in run.journal if e["subject"].startswith("eks/nodegroup") and e["event"] == "DELETING")
    *_, by_hand = pool_deletes
    assert [entry for entry in run.journal if "hazard" in entry and entry["t"] < by_hand["t"]] == []
    assert set(run.hazards) <= {"addon-degraded", "nxdomain-served", "api-unreachable"}, "what losing it all explains"


def names(stack, kind):
    return {item["metadata"]["name"] for item in stack.get(kind, "--all-namespaces")["items"]}


def addons_come_and_go():
    widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}
    issuer = {
        "apiVersion": "cert-manager.io/v1",
        "kind": "Issuer",
        "metadata": {"name": "i"},
        "spec": {"selfSigned": {}},
    }
    tools = [
        deployment("tools", image="coredns/coredns:1.6.2"),
        crd("Widget", "example.com"),
        widget,
        config_map("old"),
    ]
    issuers = {
        "manifests": [issuer],
        "needs": ["cert-manager"],
        "ready": [{"condition": {"api_version": "cert-manager.io/v1", "kind": "Issuer", "name": "i"}}],
    }
    addons = {
        "cert-manager": {},
        "issuers": issuers,
        "tools": {"manifests": tools},
        "dropped": {"chart": "oci://charts.example.com/dropped"},
        "seeded": {"manifests": [deployment("seeded")], "owner": "bootstrap"},
        "coredns": {"owner": "bootstrap"},
    }
    stack = Stack()
    stack.describe({**SMALL, "addons": addons})
    stack.up()
    assert {"coredns", "dropped", "seeded", "tools"} <= names(stack, "deployments")
    assert "coredns" not in aws("eks", "list-addons", "--cluster-name=shop-dev")["addons"]

    tools[0] = deployment("tools", image="docker.io/coredns/coredns:1.6.2")
    stack.describe({**SMALL, "addons": addons})
    stack.preview("--expect-no-changes")

    # One add-on goes, one loses an object, and one is renamed.
    del addons["dropped"], tools[-1]
    addons["issuing"] = addons.pop("issuers")
    issuer_id = stack.get("issuer", "i")["metadata"]["uid"]
    stack.describe({**SMALL, "addons": addons})
    stack.up()
    assert "dropped" not in names(stack, "deployments")
    assert not [name for name in names(stack, "secrets") if "dropped" in name], "Helm's records are gone too"
    assert "old" not in names(stack, "configmaps")
    assert stack.get("issuer", "i")["metadata"]["uid"] == issuer_id

    kept = names(stack, "deployments")
    handed_over = dict.fromkeys(["cert-manager", "tools", "eks-pod-identity-agent"], {"owner": "external"})  # noqa: RUF024
    pods = eventually(
        lambda: not [name for name in names(stack, "pods") if "dropped" in name] and stack.pod_ids(), "rest"
    )
    stack.describe({**SMALL, "addons": {"coredns": addons["coredns"], **handed_over}})
    stack.up()
    assert (names(stack, "deployments"), stack.pod_ids()) == (kept, pods)
    assert names(stack, "widgets") == {"w"}
    stack.destroy()


def test_addons_are_installed_pruned_removed_and_handed_over(sandbox):
    sandbox.project(WITH_A_WORKLOAD)
    run = sandbox.call(addons_come_and_go)
    assert run.status == 0, run.output
    assert run.hazards == []
