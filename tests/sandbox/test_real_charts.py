"""What real charts need of the sandbox: their archives served, CA bundles, APIServices, failing Jobs, honest tokens."""

import datetime
import json
import os
import time
from pathlib import Path

import pytest

from firstup_sandbox import SandboxError, find_charts
from firstup_sandbox.kube.containers import stated_exit_code
from tests.stacks.pieces import deployment
from tests.support.charts import job, package_chart, write_chart
from tests.support.kapsule import start_bare_cluster
from tests.support.processes import attempt, aws, eventually, shell
from tests.support.stack import Stack
from tests.support.tools import needs_real_plugin


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ([], 0),
        (["/bin/false"], 1),
        (["migrate", "false"], 0),
        (["sh", "-c", "exit 3"], 3),
        (["/bin/bash", "-ec", "echo no table >&2; exit 1;\n"], 1),
        (["sh", "-c", "echo failing && exit 2"], 2),
        (["sh", "-c", "migrate || exit 1"], 0),
        (["sh", "-c", "[ -f /broken ] && exit 1"], 0),
        (["sh", "-c", "for n in 1 2; do ping db && exit 0; done; exit 1"], 0),
    ],
)
def test_a_container_fails_only_if_its_command_can_do_nothing_else(command, code):
    assert stated_exit_code(command) == code


def test_a_folder_without_usable_archives_is_refused(tmp_path):
    with pytest.raises(SandboxError, match="helm pull"):
        find_charts(tmp_path)
    package_chart(tmp_path, "shop", "1.0.0")
    (tmp_path / "._shop-1.0.0.tgz").write_text("what macOS leaves beside it")
    assert find_charts(tmp_path) == str(tmp_path)
    (tmp_path / "cut.tgz").write_bytes((tmp_path / "shop-1.0.0.tgz").read_bytes()[:40])
    with pytest.raises(SandboxError, match=r"cut\.tgz is no chart archive"):
        find_charts(tmp_path)


def served(name, *volumes):
    workload = deployment(name)
    pod = workload["spec"]["template"]
    pod["metadata"]["labels"] = {**pod["metadata"]["labels"], "app.kubernetes.io/name": name}
    pod["spec"]["volumes"] = [{"name": each, "secret": {"secretName": each}} for each in volumes]
    spec = {"selector": {"app.kubernetes.io/name": name}, "ports": [{"port": 443}]}
    return workload, {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def webhook(name, annotations=None, **client):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}
    hook = {"name": f"{name}.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule]}
    hook["objectSelector"] = {"matchLabels": {"guard": name}}
    hook["clientConfig"] = {"service": {"namespace": "default", "name": name}, **client}
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    return {**kind, "metadata": {"name": name, "annotations": annotations or {}}, "webhooks": [hook]}


OWN_AUTHORITY = """
{{- $ca := genCA "own" 1 }}{{ $pair := genSignedCert "own" nil (list "own.default.svc") 1 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: own}
data: {tls.crt: {{ b64enc $pair.Cert }}, tls.key: {{ b64enc $pair.Key }}}
"""
METRICS = {
    "apiVersion": "apiregistration.k8s.io/v1",
    "kind": "APIService",
    "metadata": {"name": "v1beta1.metrics.k8s.io"},
    "spec": {
        "group": "metrics.k8s.io",
        "version": "v1beta1",
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "service": {"namespace": "default", "name": "metrics"},
    },
}


def admits(guard):
    sample = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "sample", "labels": {"guard": guard}}}
    return attempt("kubectl", "create", "--dry-run=server", "-f-", stdin=json.dumps(sample)).returncode == 0


def helm_install(name, *templates, ok=True):
    return shell("helm", "install", name, str(write_chart(name, *templates)), "--wait=legacy", ok=ok)


def serve_what_charts_bring():
    os.environ["KUBECONFIG"] = str(start_bare_cluster())
    injected = webhook("injected", {"cert-manager.io/inject-ca-from-secret": "default/ca"})
    own = webhook("own", caBundle="{{ b64enc $ca.Cert }}")
    helm_install("webhooks", OWN_AUTHORITY, *served("own", "own"), own, *served("injected"), injected, METRICS)
    eventually(lambda: admits("own"), "the webhook under the chart's own authority")
    assert not admits("injected")
    assert "False" in shell("kubectl", "get", "apiservice", METRICS["metadata"]["name"])

    helm_install("servers", *served("cainjector"), *served("metrics"))
    eventually(lambda: admits("injected"), "the webhook once its bundle is injected")
    shell("kubectl", "wait", "apiservice", METRICS["metadata"]["name"], "--for=condition=Available", "--timeout=200s")
    assert "metrics.k8s.io" in eventually(
        lambda: attempt("kubectl", "get", "--raw=/apis/metrics.k8s.io/v1beta1").stdout, "it"
    )

    # cert-manager's hook finds no Issuer kind here, however often it is restarted.
    check = job("check", "check", "api", hook="post-install", restart="OnFailure")
    for name, hook in {"broken": job("broken", "false", hook="pre-install"), "checked": check}.items():
        assert "BackoffLimitExceeded" in helm_install(name, hook, ok=False)


@pytest.mark.engine
def test_webhooks_and_apis_of_any_chart_are_served_and_hooks_can_fail(sandbox):
    run = sandbox.call(serve_what_charts_bring, speed=200)
    assert run.status == 0, run.output


def state_an_honest_expiry():
    stated = aws("eks", "get-token", "--cluster-name=c")["status"]["expirationTimestamp"]
    assert datetime.datetime.fromisoformat(stated).timestamp() - time.time() <= 900 / 30

    def for_a_kubeconfig(**variables):
        variables["KUBERNETES_EXEC_INFO"] = json.dumps({"apiVersion": "client.authentication.k8s.io/v1beta1"})
        said = shell("aws", "eks", "get-token", "--cluster-name=c", env=variables)
        return json.loads(said)["status"]["token"]

    other = {"AWS_ACCESS_KEY_ID": "AKIAOTHER", "AWS_SECRET_ACCESS_KEY": "other"}
    assert for_a_kubeconfig() == for_a_kubeconfig() != for_a_kubeconfig(**other), "reused for the same caller alone"


@pytest.mark.engine
def test_a_token_states_when_it_expires_on_the_faster_clock(sandbox):
    run = sandbox.call(state_an_honest_expiry, speed=30)
    assert run.status == 0, run.output


EVERY_WAY = """
import os, pulumi, pulumi_kubernetes as k8s

on = pulumi.ResourceOptions(provider=k8s.Provider("c", kubeconfig=os.environ["KUBECONFIG"]))
repository = {"repo": "https://charts.example.org"}
for name, where in {
    "listed": {"chart": "cilium", "version": "1.20.0", "repository_opts": repository},
    "tagged": {"chart": "oci://quay.invalid/charts/tagged", "version": "v1.2.3"},
    "direct": {"chart": "https://charts.invalid/coredns-1.45.0.tgz"},
    "ranged": {"chart": "team/k8s-agent", "version": "^2.3"},
}.items():
    values = {"operator": {"enabled": False}, "serviceAccounts": {"cilium": {"name": "own"}}}
    place = {"name": name, "namespace": name, "create_namespace": True}
    k8s.helm.v3.Release(name, **place, **where, values=values, skip_await=True, opts=on)
if os.environ.get("COMPONENTS"):
    k8s.helm.v4.Chart("new", chart="shop", repository_opts=repository, opts=on)
    k8s.helm.v3.Chart("old", k8s.helm.v3.ChartOpts("shop", fetch_opts=k8s.helm.v3.FetchOpts(**repository)), on)
"""


def install_from_every_address(with_components):
    os.environ["KUBECONFIG"] = str(start_bare_cluster())
    Stack().up(env={"COMPONENTS": "1" if with_components else ""})
    listed = json.loads(shell("helm", "list", "--all-namespaces", "--output=json"))
    assert {one["chart"] for one in listed} == {"cilium-1.20.0", "tagged-v1.2.3", "coredns-1.45.0", "k8s-agent-2.3.0"}
    Path("made").write_text(shell("kubectl", "get", "configmaps", "--output=name"))


@pytest.mark.engine
@pytest.mark.parametrize(
    "with_components",
    [pytest.param(True, marks=needs_real_plugin), pytest.param(False, marks=pytest.mark.oldest_engine)],
)
def test_any_address_leads_to_a_chart_of_that_name_and_version(sandbox, with_components):
    sandbox.project(EVERY_WAY)
    settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }}"
    package_chart(sandbox.folder / "charts", "shop", "1.0.0", settings)
    run = sandbox.call(install_from_every_address, with_components, speed=200, env={"FIRSTUP_CHARTS": "charts"})
    assert (run.status, run.hazards) == (0, []), run.output
    made = (sandbox.folder / "made").read_text().split()
    assert ({"configmap/new", "configmap/old"} <= set(made)) == with_components
