"""The programs under examples/, on the real engine and under the policy pack."""

import json
from pathlib import Path

import pytest

from tests.support.processes import aws, shell
from tests.support.sandbox import REPOSITORY
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.long]


def assert_no_finding(stack):
    assert json.loads(shell("firstup", "check", "-", "--format=json", stdin=stack.export()))["findings"] == []


def assert_clean_from_zero(stack):
    said = stack.preview(f"--policy-pack={REPOSITORY / 'policies'}")
    assert "[advisory]" not in said, said


def production():
    stack = Stack()
    stack.configure("production:protected", False)
    assert_clean_from_zero(stack)
    stack.up()
    assert_no_finding(stack)
    stack.up("--expect-no-changes")
    stack.deploy("refresh", "--expect-no-changes")

    (issuer,) = stack.get("clusterissuers")["items"]
    assert issuer["spec"] == {"selfSigned": {}}
    assert "elb" in stack.pulumi("stack", "output", "address")
    assert [one["Scheme"] for one in aws("elbv2", "describe-load-balancers")["LoadBalancers"]] == ["internet-facing"]
    for app in ("aws-load-balancer-controller", "ebs-csi-controller", "external-dns"):
        pods = [pod for pod in stack.get("pods", "-A")["items"] if pod["metadata"]["name"].startswith(app)]
        assert pods
        assert all("AWS_CONTAINER_CREDENTIALS_FULL_URI" in json.dumps(pod["spec"]) for pod in pods), app

    stack.destroy()
    assert aws("elbv2", "describe-load-balancers")["LoadBalancers"] == []


@pytest.mark.release
def test_production_has_an_issuer_straight_after_cert_manager_and_a_balancer_of_its_own(sandbox):
    sandbox.project(REPOSITORY / "examples/production")
    run = sandbox.call(production)
    assert run.status == 0, run.output
    assert run.hazards == []


def pod_spec(stack, namespace, deployment):
    return stack.get("deployment", deployment, "-n", namespace)["spec"]["template"]["spec"]


HANDED_OVER = {"coredns": "kube-system", "cert-manager": "cert-manager", "status-page": "platform"}


def gitops():
    stack = Stack()
    assert_clean_from_zero(stack)
    stack.up()
    assert_no_finding(stack)
    before = stack.pod_ids()

    for owner in ("bootstrap", "external"):
        stack.configure("gitops:owner", owner)
        stack.up()
        assert stack.pod_ids() == before, f"{owner}: a pod was deleted or restarted"
        assert aws("eks", "list-addons", "--cluster-name=shop-dev")["addons"] == []

        for name, namespace in HANDED_OVER.items():
            container = pod_spec(stack, namespace, name)["containers"][0]["name"]
            theirs = {"containers": [{"name": container, "image": f"mirror.example.com/{owner}:9"}]}
            patch = {"spec": {"template": {"spec": {**theirs, "tolerations": [{"key": owner, "operator": "Exists"}]}}}}
            stack.kubectl("patch", "deployment", name, "-n", namespace, "--patch", json.dumps(patch))
            stack.kubectl("rollout", "status", f"deployment/{name}", "-n", namespace)
        Path("platform/status-page.yaml").write_text(
            Path("platform/status-page.yaml").read_text().replace("1.27", "1.28")
        )
        stack.deploy("refresh")
        stack.up("--expect-no-changes")
        for name, namespace in HANDED_OVER.items():
            spec = pod_spec(stack, namespace, name)
            assert spec["containers"][0]["image"] == f"mirror.example.com/{owner}:9"
            assert spec["tolerations"] == [{"key": owner, "operator": "Exists"}]
        before = stack.pod_ids()

    assert_no_finding(stack)
    stack.destroy()


@pytest.mark.release
def test_gitops_takes_over_all_three_forms_and_is_left_alone(sandbox):
    sandbox.project(REPOSITORY / "examples/gitops")
    run = sandbox.call(gitops)
    assert run.status == 0, run.output
    assert run.hazards == []
