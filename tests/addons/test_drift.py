"""What docs/guides/drift.md says of changes that others make."""

import json
import os

import pytest

from tests.stacks.pieces import deployment
from tests.support.charts import write_chart
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import shell
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack
from tests.support.tools import needs_real_plugin

pytestmark = [pytest.mark.engine, pytest.mark.long, needs_real_plugin]

_MAPS = ("changed", "extended", "deleted", "charted")


def config_map(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"own": "1", **data}}


def patch(kind, name, changes, *flags):
    shell("kubectl", "patch", kind, name, "--type=merge", f"--patch={json.dumps(changes)}", *flags)


def live():
    found = json.loads(shell("kubectl", "get", "configmaps", "--output=json"))["items"]
    return {item["metadata"]["name"]: item["data"] for item in found if item["metadata"]["name"] in _MAPS}


def drift():
    os.environ["KUBECONFIG"] = str(kubeconfig := start_bare_cluster())
    stack, workload = Stack(), deployment("scaled")
    workload["spec"]["replicas"] = 1
    scaling = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "scaled"}, "maxReplicas": 3}
    scaler = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "scaled"}}
    objects = {name: config_map(name) for name in _MAPS[:3]}
    write_chart("chart", config_map("charted"))

    def up(*flags):
        manifests = [*objects.values(), workload, scaler | {"spec": scaling}]
        addons = {"objects": {"manifests": manifests}, "chart": {"chart": "./chart", "namespace": "default"}}
        stack.describe({"kind": "existing", "kubeconfig": str(kubeconfig), "addons": addons})
        stack.up(*flags)

    up()
    for name in ("changed", "charted"):
        patch("configmap", name, {"data": {"own": "2"}})
    patch("configmap", "extended", {"data": {"operator": "1"}}, "--field-manager=operator")
    patch("configmap", "extended", {"data": {"kubectl": "1"}})
    shell("kubectl", "delete", "configmap", "deleted")
    patch("deployment", "scaled", {"spec": {"replicas": 2}}, "--subresource=scale", "--field-manager=autoscaler")

    objects["extended"] = config_map("extended", new="1")
    workload["spec"]["minReadySeconds"] = 1
    up()
    extended = {"own": "1", "new": "1", "operator": "1"}
    assert live() == {"changed": {"own": "2"}, "charted": {"own": "2"}, "extended": extended}, live()

    up("--refresh")
    fixed = {"changed": {"own": "1"}, "deleted": {"own": "1"}}
    assert live() == fixed | {"charted": {"own": "2"}, "extended": extended}, live()
    spec = json.loads(shell("kubectl", "get", "deployment", "scaled", "--output=json"))["spec"]
    assert (spec["replicas"], spec["minReadySeconds"]) == (2, 1)


def test_an_up_undoes_what_a_refresh_has_seen_and_leaves_the_fields_of_other_owners(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(drift)
    assert run.status == 0, run.output
