"""`firstup wait`, against servers on loopback."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from werkzeug import Response

import firstup
from firstup.cli.wait import app
from tests.gates.objects import conditions, rolled_out, workload
from tests.support.api_server import TOKEN, ApiServer
from tests.support.balancer_replies import ARN, LISTED
from tests.support.http_stub import serving
from tests.support.sandbox import REPOSITORY

WEB = "/apis/apps/v1/namespaces/shop/deployments/web"
NODE = {"metadata": {"name": "a"}, "spec": {}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
ISSUER = {"apiVersion": "certs.example.com/v1", "kind": "Issuer", "metadata": {"name": "ca"}}
HOOK = {"webhooks": [{"rules": [{"apiGroups": ["*"], "resources": ["*"], "operations": ["*"]}]}]}


def listing(*items):
    return {"items": list(items), "metadata": {}}


def showing(condition):
    return {"metadata": {"name": "a"}, "status": {"conditions": [{"type": condition, "status": "True"}]}}


READY = {
    "/readyz": {},
    "/apis": {},
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews": {"status": {"allowed": True}},
    "/api/v1/nodes": listing(NODE),
    "/api/v1/namespaces/shop/pods": listing(),
    WEB: rolled_out(),
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/issuers.certs.example.com": {
        **showing("Established"),
        "spec": {"group": "certs.example.com", "names": {"kind": "Issuer"}, "versions": [{"name": "v1", "served": 1}]},
    },
    "/apis/certs.example.com/v1": {"resources": [{"name": "issuers", "kind": "Issuer", "namespaced": False}]},
    "/apis/certs.example.com/v1/issuers": {},
    "/apis/certs.example.com/v1/issuers/ca": showing("Ready"),
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations": listing(HOOK),
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations": listing(),
}
COMMANDS = [
    ["api", "--permission", "get jobs.batch"],
    ["nodes", "--label", "pool=web"],
    ["workload", "deployment/web", "-n", "shop"],
    ["crd", "issuers.certs.example.com"],
    ["condition", "certs.example.com/v1", "Issuer", "ca"],
    ["field", "certs.example.com/v1", "Issuer", "ca", 'status.conditions[?(@.type=="Ready")].status=True'],
    ["webhook", "sample.json"],
]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    def answer(path, _body):
        found = server.objects.get(urlsplit(path).path)
        return (404, {"message": "not found"}) if found is None else (200, found)

    with ApiServer(answer).running() as server:
        server.objects = dict(READY)
        (tmp_path / "kubeconfig").write_text(server.kubeconfig())
        (tmp_path / "sample.json").write_text(json.dumps(ISSUER))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        yield server


def test_every_public_gate_has_a_command():
    gates = {name.removesuffix("Gate").lower() for name in firstup.__all__ if name.endswith("Gate")}
    assert gates - {"custom"} == {command.callback.__name__.replace("_", "") for command in app.registered_commands}


def test_a_url_is_waited_for(cli, cluster, tmp_path):
    (authority := tmp_path / "ca.pem").write_bytes(cluster.certificate)
    words = "wait", "http", f"{cluster.url}/readyz", "--ca-certificate", authority, "--timeout", "1ms"
    assert (cli(*words).exit_code, cli(*words, "--status", "204").exit_code) == (0, 1)


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_it_exits_with_0_if_the_condition_holds_and_with_1_at_the_deadline(cli, cluster, words):
    ready = cli("wait", *words, "--timeout", "30s")
    assert (ready.exit_code, ready.stdout.partition(" after ")[0]) == (0, f"{words[0]}: ready"), ready.output
    cluster.objects.clear()
    late = cli("wait", *words, "--timeout", "1ms")
    assert (late.exit_code, late.stdout) == (1, "")
    assert f"{words[0]}: not ready after" in late.stderr
    assert "pulumi up" not in late.stderr
    assert TOKEN not in ready.output + late.output


def test_it_says_why_it_waits_and_ends_once_that_changes(cli, cluster):
    states, answer = iter([rolled_out(availableReplicas=0)]), cluster.answer
    cluster.answer = lambda path, body: (200, next(states, rolled_out())) if path == WEB else answer(path, body)
    result = cli("wait", "workload", "web", "--namespace", "shop", "--timeout", "1m")
    assert result.exit_code == 0
    assert result.stderr.startswith("waiting: 0 of 2 replicas available")


def test_options_reach_the_probe(cli, cluster):
    result = cli("wait", "nodes", "--count", "2", "-l", "a=b,example.com/c=d", "--timeout", "1ms")
    assert "1 of 2" in result.stderr
    assert "labelSelector=a=b,example.com/c=d" in unquote(cluster.requests[0][0])


def test_a_state_that_waiting_will_not_mend_exits_with_3(cli, cluster):
    cluster.objects[WEB] = workload(conditions=conditions(Progressing={"reason": "ProgressDeadlineExceeded"}))
    assert cli("wait", "workload", "web", "-n", "shop").exit_code == 3
    cluster.certificate = ApiServer(None).certificate
    untrusted = cli("wait", "api", "--kubeconfig", "-", stdin=cluster.kubeconfig())
    assert (untrusted.exit_code, "certificate is not trusted" in untrusted.stderr) == (3, True)


def test_a_kubeconfigs_paths_start_at_its_folder_and_a_context_may_be_named(cli, cluster, tmp_path):
    config = json.loads(cluster.kubeconfig(**{"certificate-authority-data": None, "certificate-authority": "ca.pem"}))
    (tmp_path / "far").mkdir()
    (tmp_path / "far/ca.pem").write_bytes(cluster.certificate)
    (tmp_path / "far/config").write_text(json.dumps({**config, "current-context": "other"}), encoding="utf-16")
    assert cli("wait", "api", "--kubeconfig", "far/config", "--context", "c").exit_code == 0
    assert "no context named 'other'" in cli("wait", "api", "--kubeconfig", "far/config").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["api", "--timeout", "soon"], "timeout: must be a duration"),
        (["api", "--kubeconfig", f"token: {TOKEN}"], "the kubeconfig cannot be read"),
        (["nodes", "--count", "-1"], "count: must be greater"),
        (["nodes", "--label", "pool"], "KEY=VALUE"),
        (["workload", "job/a"], "kind: must be 'Deployment'"),
        (["workload", "../../secrets/a b"], "must be"),
        (["crd", "issuers"], "a CRD's full name"),
        (["webhook", "kubeconfig"], "sample.apiVersion: is required"),
        (["name", "https://a.test"], "host: must be a DNS name"),
        (["name", "a.test", "--value", "nope"], "must be an IPv4 address"),
        (["load-balancer", "api"], "its ARN"),
    ],
)
def test_a_wrong_argument_exits_with_2_before_any_request(cli, cluster, tree, words, message):
    result = cli("wait", *words)
    assert (result.exit_code, cluster.requests, tree.resolver.asked) == (2, [], [])
    assert message in result.stderr
    assert TOKEN not in result.output


def test_a_name_is_awaited_at_its_servers_and_no_cache_hears_of_it(cli, tree):
    words = ["wait", "name", "API.shop.test.", "--value", "192.0.2.1"]
    assert cli(*words, "--timeout", "1ms").exit_code == 1
    tree.publish("api.shop.test", "A", "192.0.2.1")
    assert cli(*words, "--timeout", "1m").exit_code == 0
    assert not tree.cache_heard_of("shop")


@pytest.mark.parametrize(("state", "status"), [("active", 0), ("provisioning", 1), ("failed", 3)])
def test_a_load_balancer_is_awaited_at_aws(cli, aws_keys, monkeypatch, state, status):
    with serving(lambda _: Response(LISTED.format(state))) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        done = cli("wait", "load-balancer", ARN, "--timeout", "1ms" if status == 1 else "1m")
    assert done.exit_code == status, done.output
    assert status == 1 or f"is {state}" in done.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_with_130_and_leaves_no_file(cluster, tmp_path, monkeypatch, number):
    cluster.objects.clear()
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-m", "firstup", "wait", "api"], stderr=subprocess.PIPE, text=True) as child:
        assert child.stderr.readline().startswith("waiting: ")
        child.send_signal(number)
        assert child.stderr.read().startswith("api: cancelled after")
    assert child.returncode == 130
    assert not list(Path(tmp_path).glob("firstup-*"))


def test_the_manuals_commands_are_taken(cli, cluster, tree):
    Path("issuer.yaml").write_text(json.dumps(ISSUER))
    lines = re.findall(r"^firstup (wait .*)", (REPOSITORY / "docs/reference/commands.md").read_text(), re.MULTILINE)
    assert len(lines) == len(app.registered_commands)
    for line in lines:
        result = cli(*shlex.split(line.replace("example.com", "shop.test")), "--timeout", "1ms")
        assert result.exit_code in (0, 1), result.output
