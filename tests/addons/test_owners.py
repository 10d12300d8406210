"""Whose an add-on is, and what that keeps a run from doing."""

import json
import os
from pathlib import Path

import pytest

from tests.stacks.pieces import config_map, crd
from tests.support.charts import write_chart
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import shell
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.oldest_engine]

PASSWORD = "made-up-password"
SETTINGS = {**config_map("{{ .Release.Name }}"), "data": {"by": "{{ .Values.by | default `chart` }}"}}
GOODBYE = {
    **config_map("goodbye"),
    "metadata": {"name": "goodbye-{{ .Release.Name }}", "annotations": {"helm.sh/hook": "pre-delete"}},
}


def claim(storage_class):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    metadata = {"name": "data", "annotations": {"pulumi.com/skipAwait": "true"}}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": metadata,
        "spec": {**spec, "storageClassName": storage_class},
    }


def describe(stack, addons):
    stack.describe({"kind": "existing", "name": "shared", "kubeconfig": os.environ["KUBECONFIG"], "addons": addons})


def refusal(stack, addons):
    describe(stack, addons)
    said = stack.preview(ok=False)
    assert "Traceback" not in said
    return " ".join(said.split())


def names(kinds):
    return set(shell("kubectl", "get", kinds, "--output=jsonpath={.items[*].metadata.name}").split())


def author_of(name):
    return shell("kubectl", "get", "configmap", name, "--output=jsonpath={.data.by}")


def share_a_cluster():
    os.environ["KUBECONFIG"] = str(start_bare_cluster())
    write_chart("chart", SETTINGS, GOODBYE)
    shell("kubectl", "create", "configmap", "found")
    chart = {"chart": "./chart", "namespace": "default"}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tools"}}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"key": PASSWORD}}
    Path("secret.json").write_text(json.dumps(secret))
    addons = {
        "app": {**chart, "values": {"by": "firstup"}},
        "seeded": {**chart, "owner": "bootstrap", "values": {"by": "firstup"}},
        "given": chart,
        "keys": {"manifests": ["secret.json"]},
        "theirs": {"manifests": [config_map("theirs")], "owner": "external"},
        "tools": {"manifests": [namespace, crd("Widget", "example.com"), config_map("found"), claim("fast")]},
    }
    ours, other = Stack("ours"), Stack("other")
    describe(ours, addons)
    ours.up()
    assert "theirs" not in names("configmaps")

    assert "default/app exists, and this add-on did not install it" in refusal(other, {"app": chart})
    assert "was installed by the stack test/ours" in refusal(other, {"mine": {"manifests": [claim("fast")]}})
    assert "cannot change its storageClassName" in refusal(ours, {**addons, "tools": {"manifests": [claim("slow")]}})

    for name in ("seeded", "given"):
        shell("helm", "upgrade", name, "./chart", "--set=by=gitops", f"--set=password={PASSWORD}")
    addons |= {"app": chart, "given": {"owner": "external"}, "keys": {"owner": "external"}}
    describe(ours, addons)
    ours.up()
    assert author_of("app") == "chart", "the last value's removal is applied"
    ours.up("--refresh")
    assert (author_of("seeded"), author_of("given")) == ("gitops", "gitops")
    assert PASSWORD not in ours.export()

    assert "has been left to another owner" in refusal(ours, {**addons, "given": chart})
    describe(ours, {**addons, "keys": {"manifests": ["secret.json"]}})
    ours.up()
    assert "key" in names("secrets"), "taken back"

    ours.destroy()
    assert names("configmaps") - {"kube-root-ca.crt"} == {"found", "given", "seeded", "goodbye-app"}
    assert {"tools", "widgets.example.com"} <= names("namespaces,crds")
    assert not {"data", "key"} & names("persistentvolumeclaims,secrets")


def test_a_stack_changes_and_deletes_only_what_it_keeps_up(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(share_a_cluster, speed=200)
    assert run.status == 0, run.output
