"""Gates on the real engine, against APIs that misbehave while they wait."""

import base64
import itertools
import os
import time
from pathlib import Path

import pytest
from werkzeug import Response

from tests.gates.objects import rolled_out
from tests.support.api_server import ApiServer, certificate_and_key
from tests.support.balancer_replies import ARN, LISTED, REFUSED
from tests.support.http_stub import serving
from tests.support.processes import eventually
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

PROGRAM = f"""
import os, pulumi, pulumi_aws as aws, firstup

config = pulumi.Config()
for name, kubeconfig in config.require_object("kubeconfigs").items():
    gate = firstup.WorkloadGate(name, workload=name, kubeconfig=kubeconfig)
    firstup.WorkloadGate(f"after-{{name}}", workload="next", kubeconfig=gate.guard(config.require("healthy")))
account = aws.Provider("account", region="eu-west-3", endpoints=[{{"elbv2": config.require("aws")}}])
owner = pulumi.ComponentResource("test:index:Owner", "owner", opts=pulumi.ResourceOptions(providers=[account]))
firstup.LoadBalancerGate("balancer", load_balancer="{ARN}", opts=pulumi.ResourceOptions(parent=owner))
"""
UNREADY = rolled_out(availableReplicas=0)
PRINT_TOKEN = """printf '{"apiVersion": "v1", "kind": "ExecCredential", "status": {"token": "%s"}}' "$(cat token)" """


class Script:
    """Gives its answers to the looks at a workload in turn, and the last one for good. None drops the connection."""

    def __init__(self, *answers):
        self.answers, self.times = list(answers), []

    def __call__(self, path, body):
        if "/deployments/" not in path:
            return 200, {"items": [], "metadata": {}}
        self.times.append(time.monotonic())
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if answer is None:
            raise ConnectionResetError
        return answer


def sign_in_to_aws(key):
    Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]).write_text(
        f"[default]\naws_access_key_id = {key}\naws_secret_access_key = secret\n"
    )


def rough_weather():
    ready, refused = (200, rolled_out()), (401, {"message": "Unauthorized"})
    throttling = Script(*[(429, {}, {"Retry-After": "2"})] * 2, ready)
    flapping = Script((503, {}), (200, UNREADY), None, (500, {}), (200, UNREADY), None, ready)
    expiring = Script((200, UNREADY))
    aws_replies = [(LISTED.format("provisioning"), 200)]

    def answer_as_aws(request):
        is_renewed = "ASIARENEWED" in request.headers["Authorization"]
        return Response(*((LISTED.format("active"), 200) if is_renewed else aws_replies[-1]))

    def answer_by_token(path, body):
        return ready if login.requests[-1][1] == "Bearer renewed" else expiring(path, body)

    with (
        ApiServer(Script(ready)).running() as healthy,
        ApiServer(throttling).running() as throttled,
        ApiServer(flapping).running() as flaps,
        ApiServer(answer_by_token).running() as login,
        serving(answer_as_aws) as aws_url,
    ):
        Path("token").write_text("first")
        by_command = {"exec": {"apiVersion": "v1", "command": "sh", "args": ["-c", PRINT_TOKEN]}}
        kubeconfigs = {"throttled": throttled.kubeconfig(), "flaps": flaps.kubeconfig()}
        kubeconfigs["expires"] = login.kubeconfig(by_command)
        stack = Stack()
        for key, value in {"kubeconfigs": kubeconfigs, "healthy": healthy.kubeconfig(), "aws": aws_url}.items():
            stack.configure(f"test:{key}", value)

        with stack.in_background("up") as (up, log):

            def logged(*phrases):
                eventually(lambda: all(words in log.read_text() for words in phrases) or up.poll() is not None, phrases)
                assert up.poll() is None

            logged("api is provisioning")
            eventually(lambda: expiring.times, "the first token at work")
            assert "currently locked" in stack.up(ok=False), "a second `up` is turned away, and harms nothing"
            expiring.answers, aws_replies[:] = [refused], [(REFUSED.format("ExpiredToken"), 403)]
            logged("the API refuses the credentials", "AWS does not accept the credentials")
            Path("token").write_text("renewed")
            sign_in_to_aws("ASIARENEWED")
            assert up.wait() == 0
        Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]).unlink()  # The provider would refuse the made-up key.
        assert flapping.answers == throttling.answers == [ready]
        assert all(later - earlier >= 2 for earlier, later in itertools.pairwise(throttling.times[:3]))
        assert len(healthy.requests) == len(kubeconfigs)

        # An answer that would pass, from a server that the kubeconfig's authority did not sign.
        stranger = base64.b64encode(certificate_and_key()[0]).decode()
        kubeconfigs["impostor"] = healthy.kubeconfig(**{"certificate-authority-data": stranger})
        stack.configure("test:kubeconfigs", kubeconfigs)
        healthy.requests.clear()
        for _ in range(2):
            assert "impostor: failed: the server's certificate is not trusted" in stack.up(ok=False)
        assert healthy.requests == []
        assert not [one for one in stack.resources() if one["urn"].endswith("impostor")]


def test_expiry_throttling_flapping_and_a_second_up_are_outlasted_and_a_wrong_authority_never_passes(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(rough_weather)
    assert run.status == 0, run.output
