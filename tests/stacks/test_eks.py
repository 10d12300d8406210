"""The shipped `eks` stack, and programs around `EksCluster`, on the real engine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stacks.pieces import SMALL, deployment
from tests.support.processes import shell
from tests.support.sandbox import copy_shipped, shipped_program
from tests.support.stack import Stack

pytestmark = pytest.mark.engine


def test_the_shipped_stack_is_clean_one_step_at_a_time(sandbox):
    copy_shipped("eks", sandbox.folder)
    run = sandbox.shell("""
        pulumi stack init eks
        pulumi up --yes --skip-preview --parallel 1
        pulumi up --yes --expect-no-changes --parallel 1
        pulumi refresh --yes --skip-preview --expect-no-changes --parallel 1
        pulumi stack export
        pulumi destroy --yes --skip-preview --parallel 1
    """)
    assert run.status == 0, run.output
    assert run.hazards == []
    assert "k8s-aws-v1." not in run.output
    assert "get-token" not in run.output, "the kubeconfig is secret"


def test_the_demo_shows_ready_nodes_and_running_pods(tmp_path):
    command = [sys.executable, "-m", "firstup", "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [line.split() for line in done.stdout.splitlines()]
    assert sum(row[1:2] == ["Ready"] for row in rows) == 3
    assert re.search(r"these pods: \d+ Running\.", done.stdout), done.stdout
    assert re.search(
        r"^pulumi up: (\d+) resources created.*done$.*^pulumi destroy: \1 resources", done.stdout, re.M | re.S
    )
    assert len((done.stdout + done.stderr).splitlines()) <= 45, "it fits on a screen"
    assert "simulated" in done.stdout
    assert "(NodeGroup)" in done.stdout.partition("Critical path")[2], "it ends with the timeline"
    assert list(tmp_path.iterdir()) == []


OWN_OBJECTS = """
import json, os, pulumi, pulumi_aws as aws, pulumi_kubernetes as k8s, firstup

role = aws.ProviderAssumeRoleArgs(role_arn=os.environ["ROLE"])
keys = {"access_key": "AKIAOTHERIDENTITY000", "secret_key": "never-in-plain-text"} if os.environ.get("KEYS") else {}
account = aws.Provider("account", region="us-east-2", assume_roles=[role], **keys)

def label_nodes(resource):
    if resource.type_ == "aws:eks/nodeGroup:NodeGroup":
        return pulumi.ResourceTransformResult({**resource.props, "labels": {"by": "transform"}}, resource.opts)

cluster = firstup.EksCluster(
    "shop",
    version="1.34",
    network={"zone_count": 2, "nat": "single"},
    node_pools={"system": {"size": 1}},
    tags={"contract": pulumi.Output.secret("never-in-plain-text")},
    opts=pulumi.ResourceOptions(providers=[account], transforms=[label_nodes]),
)
pulumi.export("kubeconfig", cluster.kubeconfig)
for name, provider in {"ours": cluster.provider, "theirs": k8s.Provider("own", kubeconfig=cluster.kubeconfig)}.items():
    opts = pulumi.ResourceOptions(provider=provider)
    namespace = k8s.core.v1.Namespace(name, opts=opts)
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "web", "image": "nginx:1.27"}]}}
    spec = {"selector": {"match_labels": {"app": name}}, "template": pod}
    k8s.apps.v1.Deployment(name, metadata={"namespace": namespace.metadata.name}, spec=spec, opts=opts)
"""


def own_objects_under_another_role():
    trust = {"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}]}
    made = shell(
        "aws", "iam", "create-role", "--role-name=platform", f"--assume-role-policy-document={json.dumps(trust)}"
    )
    env = {"ROLE": json.loads(made)["Role"]["Arn"]}
    stack = Stack()
    said = stack.up(env=env)
    web = [one for one in stack.get("deployments", "-A")["items"] if one["metadata"]["namespace"] != "kube-system"]
    assert [one["status"]["availableReplicas"] for one in web] == [1, 1]
    assert len(stack.get("nodes", "--selector=by=transform")["items"]) == 1
    assert "us-east-2" in Path("dev.kubeconfig").read_text()
    stack.preview("--expect-no-changes", env=env)

    said += stack.up("--diff", env={**env, "KEYS": "1"})
    assert {change.split()[0] for change in stack.changes()} == {"update"}, "new credentials replace nothing"
    assert "update Gate shop-api" in stack.changes()
    assert "never-in-plain-text" not in said + stack.export()
    assert "k8s-aws-v1." not in said + stack.pulumi("stack", "export", "--show-secrets")
    stack.destroy()


def test_a_users_objects_need_no_edge_also_under_an_explicit_provider(sandbox):
    sandbox.project(OWN_OBJECTS)
    run = sandbox.call(own_objects_under_another_role)
    assert run.status == 0, run.output
    assert run.hazards == []


def bad_config_then_a_stall():
    stack = Stack()
    Path("Pulumi.dev.yaml").write_text(
        "config:\n  firstup:cluster:\n    kind: eks\n    version: 1.30\n    node_pool: {}\n"
    )
    refused = stack.up(ok=False)
    assert "firstup:cluster.version: is a number" in refused
    assert "firstup:cluster.node_pool: unknown key. Did you mean `node_pools`?" in refused
    assert "Traceback" not in refused
    assert [one["type"] for one in stack.resources()] in ([], ["pulumi:pulumi:Stack"])

    cluster = {**SMALL, "node_pools": {"system": {"size": 3}}}
    stack.describe(cluster)
    stack.up()
    stack.kubectl("taint", "nodes", "--all", "gpu=true:NoSchedule")
    stack.describe({**cluster, "addons": {"web": {"manifests": [deployment("web", replicas=2)], "timeout": "8s"}}})
    stalled = stack.up(ok=False)
    for line in (
        "shop-web: not ready after 8s: 0 of 2 replicas available.",
        "Both pods are Pending: all 3 nodes carry the taint gpu=true:NoSchedule.",
        "Add a pool without that taint, or a toleration under addons.web. Then run `pulumi up` again; it resumes here.",
    ):
        assert line in stalled, stalled
    assert "Traceback" not in stalled, stalled

    stack.kubectl("taint", "nodes", "--all", "gpu-")
    stack.up()
    assert stack.changes() == ["create Gate shop-web"]


def test_bad_config_and_a_stall_are_explained_and_the_next_up_resumes(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(bad_config_then_a_stall)
    assert run.status == 0, run.output
