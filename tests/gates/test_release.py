"""The gate on what a Helm release holds, against a scripted API server."""

import base64
import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from firstup._support.status import Failed, Ready
from firstup.addons.gates.release import ReleaseCheck
from firstup.gates.base import GateRun
from firstup.kube.releases import objects_in
from tests.gates.objects import conditions, rolled_out, workload
from tests.support.api_server import ApiServer
from tests.support.gates import polling

MANIFEST = """\
---
# Source: shop/templates/empty.yaml
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.shop.example.com}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: kube-system}}
---
{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, metadata: {name: not-built-in}}
"""


class Cluster:
    def __init__(self):
        self.manifests, self.objects, self.warnings = {9: "", 10: MANIFEST}, {}, []

    def __call__(self, path, body):
        url = urlsplit(path)
        if url.path.endswith("/secrets"):
            assert parse_qs(url.query)["labelSelector"] == ["owner=helm,name=store,status=deployed"]
            return 200, {"items": [revision(*one) for one in self.manifests.items()], "metadata": {}}
        if url.path.endswith(("/pods", "/nodes")):
            return 200, {"items": [], "metadata": {}}
        found = self.objects.get(url.path.partition("/v1/")[2])
        return (200, found) if found else (404, {})

    def probe(self, daemon_sets=True):
        condition = {"namespace": "shop", "name": "store", "daemonSets": daemon_sets}
        return polling(ReleaseCheck, GateRun(condition, self.access, warn=self.warnings.append))


def revision(number, manifest):
    packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps({"manifest": manifest}).encode())))
    return {"metadata": {"labels": {"version": str(number)}}, "data": {"release": packed.decode()}}


def api(available):
    return {"metadata": {}, "status": {"conditions": conditions(Available=available)}}


@pytest.fixture
def cluster():
    with ApiServer(cluster := Cluster()).running() as server:
        cluster.access = {"kubeconfig": server.kubeconfig()}
        yield cluster


def test_it_waits_for_each_workload_and_then_for_each_api(cluster):
    cluster.objects = {
        "namespaces/shop/deployments/web": rolled_out(availableReplicas=1),
        "apiservices/v1.shop.example.com": api({"status": "False", "reason": "MissingEndpoints"}),
    }
    with cluster.probe() as look:
        assert look().seen == "Deployment shop/web: 1 of 2 replicas available"
        cluster.objects["namespaces/shop/deployments/web"] = rolled_out()
        assert look().seen.startswith("DaemonSet kube-system/agent")
        cluster.objects["namespaces/kube-system/daemonsets/agent"] = workload(desiredNumberScheduled=0)
        silent = look()
        assert silent.seen == "APIService v1.shop.example.com has Available=False, not True"
        assert silent.cause == "MissingEndpoints."
        cluster.objects["apiservices/v1.shop.example.com"] = api("True")
        assert isinstance(look(), Ready)


def test_where_no_daemon_set_can_run_none_is_waited_for(cluster):
    cluster.objects = {"namespaces/shop/deployments/web": rolled_out(), "apiservices/v1.shop.example.com": api("True")}
    with cluster.probe(daemon_sets=False) as look:
        assert isinstance(look(), Ready)


def test_a_release_that_is_gone_fails_at_once(cluster):
    cluster.manifests = {}
    with cluster.probe() as look:
        status = look()
    assert isinstance(status, Failed)
    assert "pulumi refresh" in status.advice


def test_a_manifest_that_cannot_be_read_is_not_quoted(cluster):
    cluster.manifests = {1: "stringData: {password: *open-sesame}"}
    with cluster.probe() as look:
        assert isinstance(look(), Ready)
    assert cluster.warnings == ["The manifest of Release shop/store cannot be read, so nothing in it is waited for."]


@pytest.mark.parametrize(
    "manifest",
    [
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: '007', namespace: null}}",
        "apiVersion: apps/v1\r\nkind: Deployment\r\nmetadata:\r\n  name: '007'\r\n  namespace:\r\nspec: {match: =}",
        "{apiVersion: v1, kind: List, items: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: '007'}}]}",
    ],
)
def test_what_templates_render_is_read(manifest):
    assert [ref.title for ref in objects_in(manifest, "shop")] == ["Deployment shop/007"]
