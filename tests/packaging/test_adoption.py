"""The manual's change to a deployed plain program, on the real engine and a real API server."""

import json
from pathlib import Path

import pytest

from tests.stacks.pieces import OWN_ROLE_AND_SUBNETS
from tests.support.manual import code_blocks
from tests.support.processes import shell
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

INFRA = """
cluster = aws.eks.Cluster(
    "shop",
    role_arn=role.arn,
    vpc_config={"subnet_ids": subnets},
    access_config={"authentication_mode": "API", "bootstrap_cluster_creator_admin_permissions": True},
    opts=pulumi.ResourceOptions(depends_on=[policy]),
)
login = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws"}
server = {"server": cluster.endpoint, "certificate-authority-data": cluster.certificate_authority.data}
kubeconfig = pulumi.Output.json_dumps({
    "current-context": "c",
    "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
    "clusters": [{"name": "c", "cluster": server}],
    "users": [{"name": "u", "user": {"exec": {**login, "args": ["eks", "get-token", "--cluster-name", cluster.name]}}}],
})
pulumi.export("kubeconfig", kubeconfig)
"""


def write_program(left_out):
    (diff,) = code_blocks("docs/guides/gates.md", "diff")
    Path("__main__.py").write_text("\n".join(line[1:] for line in diff.splitlines() if line[:1] != left_out))


def add_a_gate_and_remove_it():
    stack = Stack()
    # Without a gate the first deployment is a race, so it takes two steps.
    stack.up()
    kubeconfig = stack.pulumi("stack", "output", "kubeconfig")
    assert "api: ready after" in shell("firstup", "wait", "api", "--kubeconfig", "-", stdin=kubeconfig)
    write_program(left_out="+")
    stack.up()
    assert "create ConfigMap settings" in stack.changes()
    before = {one["urn"]: one.get("id") for one in stack.resources()}

    write_program(left_out="-")
    steps = json.loads(stack.pulumi("preview", "--json"))["steps"]
    assert [(one["op"], one["urn"].rpartition("::")[2]) for one in steps if one["op"] != "same"] == [("create", "api")]
    stack.up()
    assert [change for change in stack.changes() if " pulumi-python " not in change] == ["create Gate api"]
    after = {one["urn"].rpartition("::")[2]: one for one in stack.resources() if one.get("custom")}
    assert before.items() <= {one["urn"]: one.get("id") for one in stack.resources()}.items()
    assert after["api"]["urn"] in after["cluster"]["dependencies"]

    write_program(left_out="+")
    stack.up()
    assert [change for change in stack.changes() if " pulumi-python " not in change] == ["delete Gate api"]


def test_adding_a_gate_to_a_deployed_program_replaces_nothing(sandbox):
    sandbox.project("import infra", config={"aws:region": "eu-west-1"})
    sandbox.write("infra.py", OWN_ROLE_AND_SUBNETS + INFRA)
    run = sandbox.call(add_a_gate_and_remove_it)
    assert run.status == 0, run.output
