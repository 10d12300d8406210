"""Releases through real Helm, and the webhooks that their charts start late."""

import json

import pytest

from tests.sandbox.parts_stack import CONTROLLER, PROGRAM, PartsStack, manifest
from tests.stacks.pieces import balancer_service
from tests.support.processes import eventually, shell
from tests.support.tools import HAS_REAL_PLUGIN, deadline

HOOK = """
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: migrate}]}}}
"""


def race_the_webhooks():
    stack = PartsStack(nodes=True)
    waits = {"pulumi.com/waitFor": "condition=Ready"}
    issuer = manifest("cert-manager.io/v1", "ClusterIssuer", "own", waits, spec={"selfSigned": {}})
    charts = {"cert-manager": {"values": {"crds": {"enabled": True}}}}
    assert 'failed calling webhook "webhook.cert-manager.io"' in stack.build(charts=charts, objects=[issuer], ok=False)

    def answers():
        return "denied the request" in stack.kubectl("create", "-f-", stdin=json.dumps(issuer | {"spec": {}}), ok=False)

    eventually(answers, "the webhook's refusal of an empty issuer")
    plain = manifest("v1", "Service", "plain", spec={"ports": [{"port": 80}]})
    stack.build(charts=charts, objects=[issuer])
    refused = stack.build(charts=charts | CONTROLLER, objects=[issuer, plain], ok=False)
    assert 'failed calling webhook "mservice.elbv2.k8s.aws"' in refused

    stack.kubectl("scale", "deployment/cert-manager-webhook", "--replicas=0")
    stack.kubectl("wait", "pod", "--selector=app.kubernetes.io/name=webhook", "--for=delete", "--timeout=200s")
    eventually(lambda: not answers(), "a webhook with no pod falling silent")

    # Its pod has no AWS identity, so the controller takes the Service and can do nothing with it.
    unserved = balancer_service("unserved")
    unserved["metadata"]["annotations"] = {"pulumi.com/timeoutSeconds": str(deadline(cloud=120, real=30))}
    said = stack.build(charts=charts | CONTROLLER, objects=[issuer, unserved], ok=False)
    assert ("was not allocated an IP address" if HAS_REAL_PLUGIN else "no controller has given it") in said
    stack.build(charts=charts | CONTROLLER, objects=[issuer], identity=True)


@pytest.mark.engine
@pytest.mark.long
def test_an_edge_to_a_release_does_not_wait_for_its_webhook(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(race_the_webhooks, speed=300)

    assert run.status == 0, run.output
    assert run.hazards == [
        *("webhook-not-answering", "webhook-not-answering"),
        *("controller-without-aws", "object-not-ready", "pod-without-identity"),
    ]


def live_through_releases():
    stack = PartsStack(nodes=True)
    role = {"serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": "arn:aws:iam::123456789012:role/dns"}}}
    charts = {
        "external-dns": {"version": "1.19.0", "namespace": "dns", "create_namespace": True, "values": role},
        "ingress-nginx": {},
        "own": {"chart": "./own"},
        "stuck": {"values": {"nodeSelector": {"no": "such"}}, "timeout": deadline(cloud=300, real=10)},
    }

    def releases():
        listed = json.loads(shell("helm", "--kubeconfig=dev.kubeconfig", "list", "--all-namespaces", "--output=json"))
        return {each["chart"]: (each["revision"], each["status"]) for each in listed}

    assert "failed to initialize completely" in stack.build(charts=charts, ok=False)
    (container,) = stack.get("pods", "--namespace=dns")["items"][0]["spec"]["containers"]
    assert {"name": "AWS_ROLE_ARN", "value": "arn:aws:iam::123456789012:role/dns"} in container["env"]
    assert stack.get("job", "migrate")["status"]["succeeded"] == 1
    assert releases()["stuck-1.0.0"] == ("1", "failed")

    charts["external-dns"]["version"] = "1.20.0"
    charts["stuck"] = {}
    charts["own"]["name"] = "renamed"
    del charts["ingress-nginx"]
    stack.build(charts=charts)
    assert releases() == {
        "external-dns-1.20.0": ("2", "deployed"),
        "stuck-1.0.0": ("2", "deployed"),
        "own-0.1.0": ("1", "deployed"),
    }
    assert {"create-replacement Release own", "delete Release ingress-nginx"} <= set(stack.changes())
    stack.up("--refresh", "--expect-no-changes")
    assert "open-sesame" not in stack.export()
    stack.destroy()


@pytest.mark.engine
@pytest.mark.long
def test_releases_install_time_out_upgrade_and_uninstall(sandbox):
    sandbox.project(PROGRAM)
    sandbox.write("own/Chart.yaml", "{apiVersion: v2, name: own, version: 0.1.0}")
    sandbox.write("own/templates/hook.yaml", HOOK)
    run = sandbox.call(live_through_releases, speed=300, seed=5)  # With this seed, an interface leaks.

    assert run.status == 0, run.output
    assert run.hazards == ["object-not-ready"]
    assert run.events("eks/balancer/") == ["created", "deleted"]
    assert run.events("ec2/eni-") == ["detached", "collected"]
    assert "open-sesame" not in run.output + json.dumps(run.journal)
