"""A live stack that 0.1.0 made, under this code."""

import pytest

from tests.addons.custom_kinds import CLUSTER, CLUSTER_RULE, CRDS
from tests.stacks.pieces import SMALL, WITH_A_WORKLOAD, config_map, deployment
from tests.support.charts import write_chart
from tests.support.processes import aws
from tests.support.releases import environment_of
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]


def everything(stack):
    found = stack.get("pods,deployments,daemonsets,configmaps,clusters,clusterrules", "--all-namespaces")["items"]
    return {(item["kind"], item["metadata"]["name"], item["metadata"]["uid"]) for item in found}


def upgrade(old_release):
    write_chart("chart", deployment("{{ .Release.Name }}"))
    chart = {"chart": "./chart"}
    addons = {
        "kept": {"manifests": [deployment("kept"), config_map("moved")]},
        "other": {"manifests": [config_map("other")]},
        "kept-chart": chart,
        "seeded-chart": {**chart, "owner": "bootstrap"},
        "given": {"manifests": [deployment("given")]},
        "given-chart": chart,
        "dropped": {"manifests": [deployment("dropped")]},
        "dropped-chart": chart,
        "data": {"namespace": "kube-public", "manifests": [*CRDS, CLUSTER_RULE, CLUSTER]},
    }
    stack = Stack()
    stack.describe({**SMALL, "addons": addons})
    stack.up(env=old_release)
    releases = [one for one in stack.resources() if one["type"].endswith(":Release")]
    assert [one.get("retainOnDelete") for one in releases] == [True] * 4, "as only 0.1.0 stores them"
    stack.kubectl("wait", "deployments", "--all", "--all-namespaces", "--for=condition=Available", "--timeout=120s")
    before = everything(stack)

    said = " ".join(stack.preview(ok=False).split())
    assert "Cluster orders is in the namespace default, and would be made anew in kube-public" in said
    addons["data"]["manifests"][-1] = CLUSTER | {"metadata": {"name": "orders", "namespace": "default"}}

    del addons["dropped"], addons["dropped-chart"]
    addons["other"]["manifests"].append(addons["kept"]["manifests"].pop())
    addons |= {name: {"owner": "external"} for name in ("given", "given-chart", "coredns")}
    stack.describe({**SMALL, "addons": addons})
    assert stack.preview().count("delete[retain]") >= 2
    said = " ".join(stack.up().split())
    assert before <= everything(stack)
    assert not [change for change in stack.changes() if "replace" in change]
    assert "`helm uninstall`: Deployment default/dropped." in said
    assert "`helm uninstall`: Release dropped-chart/dropped-chart." in said
    assert "coredns" not in aws("eks", "list-addons", "--cluster-name=shop-dev")["addons"]

    stack.describe({**SMALL, "addons": {"coredns": addons["coredns"]}})
    stack.up()
    gone = {name for kind, name, _ in before - everything(stack) if kind != "Pod"}
    # What moved in the first `up` had no mark yet, so its new add-on found it in place and retains it.
    assert gone == {"kept", "other", "kept-chart", "strict"}, gone
    stack.destroy()


def test_the_first_up_deletes_and_restarts_nothing_and_the_next_removes_what_is_dropped(sandbox, tmp_path):
    sandbox.project(WITH_A_WORKLOAD)
    run = sandbox.call(upgrade, environment_of("0.1.0", tmp_path / "release"), speed=200)
    assert run.status == 0, run.output
