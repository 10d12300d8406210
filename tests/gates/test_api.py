"""The API probe and the client under it, over real TLS."""

import base64
import json
import sys

import pytest

from firstup._support.status import Failed, Ready, Waiting
from firstup.gates.api import ApiCheck
from firstup.gates.base import GateRun
from firstup.gates.nodes import NodesCheck
from tests.gates.objects import node
from tests.support.api_server import TOKEN, ApiServer, certificate_and_key
from tests.support.gates import polling

CONDITION = {"permissions": [{"verb": "create", "resource": "deployments", "group": "apps"}]}


@pytest.fixture
def server():
    with ApiServer(lambda path, body: (200, {"status": {"allowed": True}})).running() as running:
        yield running


def look(kubeconfig):
    with polling(ApiCheck, GateRun(CONDITION, {"kubeconfig": kubeconfig})) as check:
        return check()


def test_it_signs_in_and_asks_for_the_permission(server):
    asked = []
    server.answer = lambda path, body: (asked.append(body), (200, {"status": {"allowed": True}}))[1]
    assert isinstance(look(server.kubeconfig()), Ready)
    assert asked[-1]["spec"]["resourceAttributes"] == CONDITION["permissions"][0]
    assert {header for _, header in server.requests} == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize("status", [401, 403, 429, 500, 503])
def test_refusals_that_may_pass_are_retried(server, status):
    server.answer = lambda path, body: (status, {"message": "no"})
    verdict = look(server.kubeconfig())
    assert isinstance(verdict, Waiting)
    assert str(status) in verdict.seen


def test_a_missing_permission_is_named(server):
    server.answer = lambda path, body: (200, {"status": {"allowed": False}})
    assert look(server.kubeconfig()).seen == "signed in, but not allowed to create deployments.apps"


def test_retry_after_is_passed_on(server):
    server.answer = lambda path, body: (429, {}, {"Retry-After": "7"})
    assert look(server.kubeconfig()).retry_after == 7


def test_a_wrong_authority_fails_and_never_gets_the_token(server):
    other = base64.b64encode(certificate_and_key()[0]).decode()
    verdict = look(server.kubeconfig(**{"certificate-authority-data": other}))
    assert isinstance(verdict, Failed)
    assert "not trusted" in verdict.seen
    assert server.requests == []


def test_a_closed_port_is_waited_for():
    with ApiServer(None).running() as server:
        kubeconfig = server.kubeconfig()
    verdict = look(kubeconfig)
    assert isinstance(verdict, Waiting)
    assert "Connection refused" in verdict.seen


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda server: "", "is empty"),
        (lambda server: f"token: {TOKEN}\n\t[", "not a well-formed"),
        (lambda server: TOKEN, "neither a kubeconfig nor the path"),
        (lambda server: server.kubeconfig(**{"insecure-skip-tls-verify": True}), "does not verify"),
        (lambda server: server.kubeconfig(server="http://127.0.0.1:1"), "does not verify"),
        (lambda server: server.kubeconfig(**{"certificate-authority-data": "bm8="}), "not valid PEM"),
        (lambda server: server.kubeconfig({"exec": {"apiVersion": "v", "command": "no-such"}}), "`no-such` cannot run"),
    ],
)
def test_an_unusable_kubeconfig_fails_at_once_without_being_quoted(server, make, reason):
    verdict = look(make(server))
    assert isinstance(verdict, Failed)
    assert reason in verdict.cause
    assert TOKEN not in repr(verdict)


def test_an_exec_command_runs_again_only_after_a_401(server, tmp_path):
    script = (
        "import json, uuid; "
        "print(json.dumps({'apiVersion': 'v', 'kind': 'ExecCredential', 'status': {'token': uuid.uuid4().hex}}))"
    )
    file = tmp_path / "config"
    file.write_text(server.kubeconfig({"exec": {"apiVersion": "v", "command": sys.executable, "args": ["-c", script]}}))
    statuses = iter([503, 401, 503])
    server.answer = lambda path, body: (next(statuses), {})
    with polling(ApiCheck, GateRun(CONDITION, {"kubeconfig": str(file)})) as check:
        assert all(isinstance(check(), Waiting) for _ in range(3))
    first, second, third = (header for _, header in server.requests)
    assert first == second != third


def test_lists_are_read_to_their_last_page(server):
    def answer(path, body):
        is_last = "continue=next" in path
        return 200, {"items": [node(json.dumps(is_last))], "metadata": {} if is_last else {"continue": "next"}}

    server.answer = answer
    with polling(
        NodesCheck, GateRun({"count": 2.0, "labels": {"a/b": "c"}}, {"kubeconfig": server.kubeconfig()})
    ) as check:
        assert check() == Ready("2 of 2 nodes Ready")
    assert "labelSelector=a%2Fb%3Dc" in server.requests[0][0]
