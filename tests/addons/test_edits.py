"""After an edit, the cluster follows the config and nothing else. The tests share one run."""

import fcntl
import json
import os
from pathlib import Path

import pytest

from tests.support.charts import package_chart, write_chart
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import shell
from tests.support.sandbox import Sandbox, shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]


def observed(tmp_path_factory, function, program):
    """One run for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    with ((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / function.__name__).open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        if not (text := file.read()):
            file.write(text := json.dumps(observe(Sandbox(tmp_path_factory.mktemp("faults")), function, program)))
    return json.loads(text)


def observe(sandbox, function, program):
    sandbox.project(program)
    package_chart(sandbox.folder / "charts", "shop", "1.1.0")
    run = sandbox.call(function, speed=200, env={"FIRSTUP_CHARTS": "charts"})
    if run.status:
        raise RuntimeError(run.output)
    return json.loads((sandbox.folder / "seen.json").read_text())


def settings(name, **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "default"}, "data": data}


SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": "open-sesame"}}


def edit_addons():
    os.environ["KUBECONFIG"] = str(kubeconfig := start_bare_cluster())
    stack, cluster = Stack(), {"kind": "existing", "name": "shop", "kubeconfig": kubeconfig.read_text()}
    charts = {"site": {"chart": "./site"}, "shop": {"chart": {"repository": "https://charts.example.org"}}}
    write_chart("site", settings("site", banner="old"))
    first = {"cert-manager": {"version": "v1.19.1"}, "a": {"manifests": [settings("own", kept="1", dropped="2")]}}
    stack.describe(cluster | {"addons": charts | first})
    stack.up()

    write_chart("site", settings("site", banner="new"))
    package_chart("charts", "shop", "2.0.0")
    later = {"cert-manager": {}, "external-dns": {}, "b": {"manifests": [settings("own", kept="1")]}}
    Path("secret.yaml").write_text(json.dumps(SECRET))
    shell("kubectl", "apply", "--filename=secret.yaml")
    stack.describe(cluster | {"addons": charts | later | {"adopted": {"manifests": ["secret.yaml"]}}})
    seen = {"said": stack.up(), "state": stack.export()}
    seen["charts"] = [one["chart"] for one in json.loads(shell("helm", "list", "--all-namespaces", "--output=json"))]
    for name in ("site", "own"):
        seen[name] = json.loads(shell("kubectl", "get", "configmap", name, "--output=json"))["data"]
    Path("seen.json").write_text(json.dumps(seen))


@pytest.fixture(scope="module")
def addons(tmp_path_factory):
    return observed(tmp_path_factory, edit_addons, shipped_program())


def test_a_known_chart_stays_at_its_installed_version_and_a_new_one_gets_the_pin(addons):
    assert {"cert-manager-v1.19.1", "external-dns-1.21.1"} <= set(addons["charts"])
    assert "cert-manager stays at version v1.19.1, while a new install would get v1.21.1" in addons["said"]
    assert "external-dns stays" not in addons["said"]


def test_a_secret_that_kubectl_applied_is_not_plain_in_the_state(addons):
    assert "adopted-secret-default-db" in addons["state"]
    assert "open-sesame" not in addons["state"]


def test_an_edit_to_a_local_chart_is_applied(addons):
    assert addons["site"] == {"banner": "new"}


def test_a_chart_without_a_version_stays_where_it_is(addons):
    assert "shop-1.1.0" in addons["charts"]


def test_a_key_that_leaves_a_renamed_addon_leaves_the_cluster(addons):
    assert addons["own"] == {"kept": "1"}
