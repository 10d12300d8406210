"""What only the engine does to config: how it reads a stack's file, what `config set` stores, and what state keeps."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.processes import shell
from tests.support.sandbox import REPOSITORY, shipped_program
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

STACK = """\ufeff# Saved on Windows
config:
  scaleway:region: fr-par
  firstup:cluster:
    Kind: Kapsule
    version: 1.34
    gateTimeout: 10 min
    nodePools:
      system:
    tags:
      expires: 2027-01-31
      country: NO
      account: ACCOUNT
"""


def write_stack(account):
    Path("Pulumi.dev.yaml").write_bytes(STACK.replace("ACCOUNT", account).replace("\n", "\r\n").encode())


def set_paths_and_deploy():
    write_stack("012345670123")
    stack = Stack()
    refusal = stack.preview(ok=False)
    assert "firstup:cluster.tags.account: expected text. Put the value in quotes" in refusal, refusal
    assert "Traceback" not in refusal

    manual = re.findall(r"^pulumi (config set .*)", (REPOSITORY / "docs/reference/config.md").read_text(), re.MULTILINE)
    for command in [
        *(line for line in manual if "instance_types" not in line),
        "config set --path firstup:cluster.tags.account 012345670123",
        "config set --path firstup:cluster.tags.payer 111122223333",
        "config set --path firstup:cluster.nodePools.system.size 1",
        "config set --path firstup:cluster.nodePools.system.autohealing False",
        "config set --path --secret firstup:cluster.nodePools.system.kubeletArgs.containerLogMaxSize 87654321Ki",
    ]:
        stack.pulumi(*shlex.split(command.replace("node_pools", "nodePools")))
    assert "firstup:cluster is valid" in shell("firstup", "doctor")
    said = stack.up("--diff", env={"FIRSTUP_SKIP_GATES": "main-system-node"})
    assert "names main-system-node, but the program declares no such gate. Did you mean main-system-nodes?" in said

    state = stack.export()
    opened = json.loads(stack.pulumi("stack", "export", "--show-secrets"))["deployment"]["resources"]
    for secret in ("87654321Ki", "C-1042"):
        assert (secret in said, secret in state, secret in str(opened)) == (False, False, True)
    inputs = {one["type"].rpartition(":")[2]: one.get("inputs") for one in opened}
    assert (inputs["Pool"]["size"], inputs["Pool"]["autohealing"]) == (1, False)
    assert "example.com/team" in str(inputs["Pool"])
    for tag in ("expires=2027-01-31", "country=NO", "account=012345670123", "payer=111122223333"):
        assert f'"{tag}"' in json.dumps(inputs["Cluster"]).replace("\\", "")


def test_a_stack_written_by_hand_and_by_config_set_deploys_as_meant(sandbox):
    sandbox.project(shipped_program())
    run = sandbox.call(set_paths_and_deploy)
    assert run.status == 0, run.output
