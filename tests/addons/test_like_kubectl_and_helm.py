"""The same files, edit after edit, leave the same objects. FIRSTUP_TEST_SEEDS, like `1 2 3`, runs other seeds."""

import json
import os
from pathlib import Path

import pytest

from tests.addons.custom_kinds import CRDS
from tests.addons.samples import Sample
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import shell
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack
from tests.support.tools import needs_real_plugin

pytestmark = [pytest.mark.engine, pytest.mark.long, needs_real_plugin]

_STEPS = 3
_SEEDS = [int(seed) for seed in os.environ.get("FIRSTUP_TEST_SEEDS", "1 2 3").split()]
_KINDS = "configmaps,deployments,networkpolicies,clusters"


def listed(namespace, *flags):
    return json.loads(shell("kubectl", "get", _KINDS, f"--namespace={namespace}", "--output=json", *flags))["items"]


def contents(namespace):
    """Without what the server sets, and the annotations in which each tool keeps its own notes."""
    return {
        (item["kind"], item["metadata"]["name"]): (item["metadata"].get("labels"), item.get("spec"), item.get("data"))
        for item in listed(namespace)
        if item["metadata"]["name"] != "kube-root-ca.crt"
    }


def by_hand(sample):
    place = "--namespace=by-hand"
    applied = shell("kubectl", "apply", place, f"--filename={sample.manifests}", "--output=name").split()
    for name in shell("kubectl", "get", _KINDS, place, f"--selector=sample={sample.name}", "--output=name").split():
        if name not in applied:
            shell("kubectl", "delete", place, name)
    values = [f"--values={path}" for path in sample.values_files]
    shell("helm", "upgrade", "--install", place, *values, sample.name, sample.chart)


def addons_of(sample):
    chart = {"chart": sample.chart, "release_name": sample.name, "values_files": sample.values_files}
    both = {sample.name: {"manifests": [sample.manifests]}, f"{sample.name}-chart": chart}
    return {name: addon | {"namespace": "by-firstup"} for name, addon in both.items()}


def compare(seeds):
    os.environ["KUBECONFIG"] = str(kubeconfig := start_bare_cluster())
    shell("kubectl", "apply", "--filename=-", stdin="".join(map(json.dumps, CRDS)))
    shell("kubectl", "wait", "crds", "--all", "--for=condition=Established")
    for namespace in ("by-hand", "by-firstup"):
        shell("kubectl", "create", "namespace", namespace)
    stack, samples = Stack(), [Sample(seed) for seed in seeds]
    addons = {name: addon for sample in samples for name, addon in addons_of(sample).items()}
    cluster = {"kind": "existing", "kubeconfig": str(kubeconfig)}
    stack.describe(cluster | {"addons": addons})
    for _ in range(_STEPS):
        for sample in samples:
            sample.write()
            print(Path(sample.manifests).read_text())
            by_hand(sample)
        stack.up()
        wanted, found = contents("by-hand"), contents("by-firstup")
        assert len(wanted) == 4 * len(samples)
        assert found == wanted, [
            (wanted.get(key), found.get(key)) for key in wanted | found if wanted.get(key) != found.get(key)
        ]

    # The entries no longer say in which namespace a `Cluster` is, whose resource has none in its name.
    stack.describe(cluster | {"addons": {name: {"owner": "external"} for name in addons}})
    stack.up()
    assert contents("by-firstup") == wanted
    assert any(kind == "Cluster" for kind, _ in wanted)


def test_firstup_leaves_what_kubectl_and_helm_leave(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(compare, _SEEDS)
    assert run.status == 0, run.output
