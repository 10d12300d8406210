"""The load balancer gate's probe, against a stub of the AWS API."""

import socket

import pytest
from werkzeug import Response

from firstup._support.status import Failed, Ready, Waiting
from firstup.aws.gates.load_balancer import LoadBalancerCheck
from firstup.gates.base import GateRun
from tests.support.balancer_replies import ARN, LISTED, REFUSED
from tests.support.gates import polling
from tests.support.http_stub import serving


@pytest.mark.parametrize(
    ("body", "verdict", "words"),
    [
        (LISTED.format("active"), Ready, "api is active"),
        (LISTED.format("provisioning"), Waiting, "api is provisioning"),
        (LISTED.format("active_impaired"), Waiting, "No free addresses"),
        (LISTED.format("failed"), Failed, "No free addresses"),
        (REFUSED.format("LoadBalancerNotFound"), Waiting, "does not list"),
        (REFUSED.format("AccessDenied"), Failed, "denies"),
    ],
    ids=["active", "provisioning", "impaired", "failed", "unlisted", "denied"],
)
def test_it_goes_by_the_state_in_the_balancers_region_and_looks_up_no_name(monkeypatch, body, verdict, words):
    looked_up, signatures, real = set(), [], socket.getaddrinfo
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: looked_up.add(host) or real("127.0.0.1", *rest))

    def answer(request):
        signatures.append(request.headers["Authorization"])
        return Response(body, 400 if "Error" in body else 200)

    with serving(answer) as url:
        identity = {"accessKey": "AKIAOWN", "secretKey": "s", "region": "us-east-1", "endpoints": [{"elbv2": url}]}
        with polling(LoadBalancerCheck, GateRun({"arn": ARN}, {"aws": identity})) as check:
            status = check()

    assert isinstance(status, verdict)
    assert words in repr(status)
    assert "AKIAOWN" in signatures[0]
    assert "/eu-west-3/" in signatures[0]
    assert looked_up == {"127.0.0.1"}
