"""What `helm upgrade --install` would leave undone. The tests share one run."""

import json
import os
import tarfile
from pathlib import Path

import pytest

from tests.addons.test_edits import observed, settings
from tests.stacks.pieces import crd
from tests.support.charts import job, write_chart
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import shell
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack
from tests.support.tools import HAS_REAL_PLUGIN

pytestmark = [pytest.mark.engine, pytest.mark.long]

GROUP = "shop.example.com"
SPOT = [{"key": "spot", "operator": "Exists"}]


def definition(kind, *fields):
    item = crd(kind, GROUP)
    spec = {"type": "object", "properties": {field: {"type": "integer", "default": 1} for field in fields}}
    item["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return item


def with_crds(chart, *definitions):
    (chart / "crds").mkdir(exist_ok=True)
    (chart / "crds/all.yaml").write_text("\n---\n".join(map(json.dumps, definitions)))


def publish(version, *fields):
    """Its CRD is in a subchart, which Helm's record of the release leaves out."""
    chart = write_chart(Path("source/store"), settings("store"), version=version)
    with_crds(write_chart(chart / "charts/kinds"), definition("Shelf", *fields))
    with tarfile.open(f"charts/store-{version}.tgz", "w:gz") as archive:
        archive.add(chart, "store")


def deployment(name, **pod):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": name}], **pod}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def hooked(item, event):
    return {**item, "metadata": {**item["metadata"], "annotations": {"helm.sh/hook": event}}}


def kubectl(*words):
    return json.loads(shell("kubectl", *words, "--output=json"))


def fields_by_kind():
    ours = [item["spec"] for item in kubectl("get", "crds")["items"] if item["spec"]["group"] == GROUP]
    schemas = {spec["names"]["kind"]: spec["versions"][0]["schema"]["openAPIV3Schema"] for spec in ours}
    return {kind: sorted(schema["properties"]["spec"]["properties"]) for kind, schema in schemas.items()}


def upgrade_charts():
    os.environ["KUBECONFIG"] = str(kubeconfig := start_bare_cluster())
    stack, seen = Stack(), {}
    local = {name: {"chart": f"./{name}", "namespace": "default"} for name in ("operator", "migrated", "old")}

    def describe(addons, version):
        store = {"chart": {"repository": "https://charts.example.org"}, "version": version}
        cluster = {"kind": "existing", "name": "shop", "kubeconfig": str(kubeconfig)}
        stack.describe(cluster | {"addons": addons | {"store": store}})

    Path("shared.json").write_text(json.dumps(definition("Route", "theirs")))
    shell("kubectl", "apply", "--filename=shared.json")
    with_crds(write_chart("operator", settings("operator")), definition("Order", "size"), definition("Route", "ours"))
    publish("1.0.0", "width")
    schema = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "schema"}}
    waiting = deployment("migrated", volumes=[{"name": "schema", "secret": {"secretName": "schema"}}])
    write_chart("migrated", waiting, hooked(schema, "post-install"), job("migrate", "true", hook="post-install"))
    limits = write_chart("old", settings("fixed-name", limits="{{ keys .Values.limits | join `,` }}"))
    (limits / "values.yaml").write_text("limits: {cpu: 1, memory: 2}")
    Path("no-cpu.yaml").write_text("limits: {cpu: null}")
    local["old"]["values_files"] = ["no-cpu.yaml"]
    describe(local, "1.0.0")
    stack.up()
    seen["migrated"] = kubectl("get", "deployment", "migrated")["status"].get("availableReplicas")
    seen["limits"] = kubectl("get", "configmap", "fixed-name")["data"]["limits"]
    uid = kubectl("get", "configmap", "fixed-name")["metadata"]["uid"]

    order = {"apiVersion": f"{GROUP}/v1", "kind": "Order", "metadata": {"name": "first"}, "spec": {"speed": 7}}
    refund = {**order, "kind": "Refund", "spec": {}}
    grown = [definition("Order", "size", "speed"), definition("Refund", "sum"), definition("Route", "ours", "more")]
    with_crds(write_chart("operator", order, refund, version="2.0.0"), *grown)
    publish("2.0.0", "width", "depth")
    local["new"] = local.pop("old") | {"release_name": "old"}
    describe(local, "2.0.0")
    seen["upgrade"] = stack.up()
    seen["upgraded"], seen["order"] = fields_by_kind(), kubectl("get", "order", "first")["spec"]

    seeds = hooked(settings("seeds"), "post-install")
    write_chart("fixed", deployment("fixed", restartPolicy="Sometimes"), seeds)
    local["fixed"] = {"chart": "./fixed", "namespace": "default"}
    describe(local, "2.0.0")
    seen["failure"] = stack.up(ok=False)
    write_chart("fixed", deployment("fixed"), seeds)
    describe(local, "1.0.0")
    stack.up()
    seen["rolled back"] = fields_by_kind()
    seen["settings"] = {
        one["metadata"]["name"]: one["metadata"]["uid"] for one in kubectl("get", "configmaps")["items"]
    }
    seen["was kept"] = seen["settings"].get("fixed-name") == uid
    stack.preview("--expect-no-changes")

    describe(local | {"fixed": local["fixed"] | {"tolerations": SPOT}}, "1.0.0")
    seen["refusal"] = stack.preview(ok=False)
    Path("seen.json").write_text(json.dumps(seen))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return observed(tmp_path_factory, upgrade_charts, shipped_program())


def test_crds_are_upgraded_before_the_objects_that_use_them(seen):
    assert (seen["upgraded"]["Order"], seen["upgraded"]["Refund"]) == (["size", "speed"], ["sum"])
    assert seen["order"] == {"size": 1, "speed": 7}


def test_the_crds_of_a_subchart_go_up_and_never_down(seen):
    assert seen["upgraded"]["Shelf"] == seen["rolled back"]["Shelf"] == ["depth", "width"]


def test_a_crd_that_another_tool_manages_is_left_to_it(seen):
    assert seen["upgraded"]["Route"] == ["theirs"]
    assert f"The CRD routes.{GROUP} is not upgraded" in seen["upgrade"]


def test_pods_may_wait_for_a_hook_that_runs_after_the_install(seen):
    assert seen["migrated"] == 1


@pytest.mark.skipif(HAS_REAL_PLUGIN, reason="the plugin that can be built is older than the fix for nulls")
def test_a_null_removes_a_default(seen):
    assert seen["limits"] == "memory"


def test_a_fixed_first_install_runs_its_install_hooks(seen):
    assert "Sometimes" in seen["failure"]
    assert "seeds" in seen["settings"]


def test_a_renamed_add_on_keeps_the_release_that_it_names(seen):
    assert seen["was kept"]


def test_tolerations_that_the_chart_would_ignore_are_refused(seen):
    assert "addons.fixed.tolerations: does not reach Deployment default/fixed" in seen["refusal"]
