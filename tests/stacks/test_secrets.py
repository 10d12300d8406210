"""Planted secrets reach the cloud, and are in neither the state nor the output, whichever way they come."""

import json
import re
from pathlib import Path

import pytest

from firstup.spec.limits import leaves, with_leaves
from tests.components import planted
from tests.support.sandbox import shipped_program
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

KEY = "firstup:cluster"
# These name things that the sandbox's cloud does not have. tests/components/test_planted_secrets.py covers them.
ABSENT = {
    *("ready", "once", "project_id", "vpc_id", "security_group_id", "security_group_ids", "placement_group_id"),
    *("kubeconfig", "release_version", "permissions_boundary", "kms_key_arn", "encryption", "aws-efs-csi-driver"),
    *("feature_gates", "admission_plugins", "annotations"),
}


def deployable(value):
    if isinstance(value, list):
        return [item for item in value if not (isinstance(item, dict) and item.get("kind") == "Db")]
    if isinstance(value, dict):
        return {name: deployable(item) for name, item in value.items() if name not in ABSENT}
    return value


def config_path(path):
    return KEY + "".join(f"[{json.dumps(step)}]" for step in path)


def deploy_from_each_source(kind):
    description = deployable(getattr(planted, kind)(1))
    secrets = planted.secrets_of(description)
    # Long enough not to occur by chance in a ciphertext.
    marks = {text for text in secrets.values() if len(text) > 8} | set(re.findall(r"zq1[a-z]{3,}", str(secrets)))
    stack, bare = Stack(), with_leaves(description, dict.fromkeys(secrets, "changeme"))
    settings = [f"--secret={config_path(path)}={text}" for path, text in secrets.items()]

    def deploy(*flags):
        said = stack.up("--diff", "--show-sames", *flags)
        state = stack.export()
        places = [
            (one["urn"].rpartition("$")[2], *path)
            for one in json.loads(state)["deployment"]["resources"]
            for path, value in leaves(one)
            if any(mark in str(value) for mark in marks)
        ]
        assert not places, "\n".join(map(str, places))
        assert not (shown := [mark for mark in marks if mark in said + state]), shown

    # The stack's own file has the same keys, with placeholders.
    stack.describe(bare)
    Path("other.yaml").write_text(Path("Pulumi.dev.yaml").read_text())
    stack.pulumi("config", "set-all", "--path", "--config-file=other.yaml", *settings)
    deploy("--config-file=other.yaml")
    assert stack.get("configmap", "app")["data"] == {"token": "zq1data"}

    stack.pulumi("config", "set-all", "--path", *settings)
    deploy("--expect-no-changes")

    # As with an ESC environment, nothing says which value is the secret.
    stack.pulumi("config", "set", "--secret", KEY, json.dumps(description))
    deploy()
    assert not [change for change in stack.changes() if not change.startswith("update")]


@pytest.mark.parametrize("kind", ["kapsule", pytest.param("eks", marks=pytest.mark.long)])
def test_no_planted_secret_is_in_the_state_or_the_output(sandbox, kind):
    sandbox.project(shipped_program(), config={"aws:region": "eu-west-1", "scaleway:region": "fr-par"})
    run = sandbox.call(deploy_from_each_source, kind, speed=400)
    assert run.status == 0, run.output
