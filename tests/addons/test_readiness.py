"""An `up` that exits 0 has a chart's pods and APIs, also where `helm --wait` passes without them."""

import os

import pytest

from tests.sandbox.test_real_charts import METRICS, served
from tests.support.charts import write_chart
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import shell
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack
from tests.support.tools import needs_real_plugin

# The stand-in would count the short deadline in cloud time.
pytestmark = [pytest.mark.engine, pytest.mark.long, needs_real_plugin]


def write_metrics_chart(node_selector):
    workload, service = served("metrics")
    workload["spec"]["strategy"] = {"rollingUpdate": {"maxUnavailable": 1}}
    workload["spec"]["template"]["spec"]["nodeSelector"] = node_selector
    write_chart("metrics", workload, service, METRICS)


def is_available():
    status = "--output=jsonpath={.status.conditions[0].status}"
    return shell("kubectl", "get", "apiservice", METRICS["metadata"]["name"], status) == "True"


def stall_and_mend():
    os.environ["KUBECONFIG"] = str(kubeconfig := start_bare_cluster())
    stack = Stack()

    def up(ok=True, **fields):
        addon = {"chart": "./metrics", "namespace": "default", **fields}
        stack.describe({"kind": "existing", "kubeconfig": str(kubeconfig), "addons": {"metrics": addon}})
        return stack.up(ok=ok)

    write_metrics_chart({"disk": "none-has-it"})
    up(ready=[])
    assert not is_available()
    assert "Deployment default/metrics: 0 of 1 replicas available" in up(ok=False, timeout="15s")
    write_metrics_chart({})
    up()
    assert is_available()

    field = {"api_version": "apps/v1", "kind": "Deployment", "name": "metrics", "path": "status.readyReplicas"}
    late = up(ok=False, timeout="5s", ready=[{"field": field | {"value": 2}}])
    assert "Deployment default/metrics has status.readyReplicas = 1, not 2" in late
    up(ready=[{"field": field | {"value": 1}}])


def test_a_chart_is_ready_only_with_its_pods_and_its_api(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(stall_and_mend)
    assert run.status == 0, run.output
