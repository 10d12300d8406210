"""The manual's shell blocks: all are parsed, and those that need nothing beyond the sandbox are run."""

import json
import os
import re
import shlex
import subprocess
import sysconfig

import pytest
import typer

from firstup.cli import check
from firstup.cli.app import app
from firstup_sandbox.install.programs import ensure_packages
from tests.support.manual import PAGES, code_blocks
from tests.support.sandbox import REPOSITORY

BLOCKS = {(page, index): code for page in PAGES for index, code in enumerate(code_blocks(page, "sh"))}
# One project's life, in this order.
TOUR = [
    ("docs/commands.md", 0),
    ("docs/config.md", 0),
    ("docs/timeline.md", 0),
    ("docs/commands.md", 3),
    ("docs/gates.md", 0),
    ("docs/policies.md", 0),
    ("docs/policies.md", 1),
    ("docs/troubleshooting.md", 0),
]
OWN_SANDBOX = ("docs/sandbox.md", 0)
ONLY_PARSED = {
    "their make targets are what CI runs, or their commands are in the tour": [("README.md", n) for n in range(4)],
    "a synopsis": [("docs/commands.md", 1)],
    "tests/cli/test_wait.py runs it": [("docs/commands.md", 2)],
    "tests/stacks/test_changes.py takes these steps": [("docs/day-two.md", 0)],
    "tests/rehearsal makes fewer runs": [("docs/rehearsal.md", 0)],
    "the manual marks them as not run": [("docs/kubeadm.md", n) for n in range(3)],
}


def test_every_block_is_run_or_has_its_reason():
    excused = [block for blocks in ONLY_PARSED.values() for block in blocks]
    assert sorted(BLOCKS) == sorted([*TOUR, OWN_SANDBOX, *excused])


def parse_firstup(words):
    """Raises on a command, option or argument that firstup lacks. Runs nothing."""
    if words[0] == "check":
        check._parser().parse_args(words[1:])
        return
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    command.make_context("firstup", words)


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: f"{block[0]}-{block[1]}")
def test_a_block_is_shell_and_names_only_commands_and_targets_that_exist(block):
    code = BLOCKS[block].replace("[--stack NAME] [--cwd DIR]", "--stack NAME --cwd .")
    assert subprocess.run(["sh", "-n"], input=code, text=True).returncode == 0
    for arguments in re.findall(r"(?:^|\| |\$\()firstup ([^)\n]+)", code, re.MULTILINE):
        parse_firstup(shlex.split(arguments, comments=True))
    for target in re.findall(r"^make (\w+)", code, re.MULTILINE):
        assert f"\n{target}:" in (REPOSITORY / "Makefile").read_text()


@pytest.mark.engine
@pytest.mark.long
def test_the_tour_runs_as_written(sandbox):
    lines = [line for block in TOUR for line in BLOCKS[block].splitlines() if not line.startswith("pip install")]
    script = "\n".join(["export PULUMI_SKIP_CONFIRMATIONS=true", *lines, "pulumi destroy"])
    path = os.pathsep.join([os.environ["PATH"], str(ensure_packages(("jq",), "jq") / "bin")])
    run = sandbox.run(["bash", "-exo", "pipefail", "-c", script], env={"PATH": path})
    assert (run.status, run.hazards) == (0, []), run.output
    assert "nodes: ready after" in run.output
    assert "declares no such gate" not in run.output
    assert "C-1042" not in (sandbox.folder / "shop/events.jsonl").read_text()
    assert "C-1042" not in (sandbox.folder / "shop/state.json").read_text()
    assert "shop-system" in (sandbox.folder / "shop/timeline.html").read_text()
    assert json.loads((sandbox.folder / "shop/policy.json").read_text())["baseline"]["findings"] == []


@pytest.mark.engine
@pytest.mark.long
def test_the_sandboxs_own_example_writes_its_journal(sandbox):
    folder = sandbox.project("import pulumi_aws as aws; aws.sqs.Queue('jobs')")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", BLOCKS[OWN_SANDBOX]], cwd=folder, env=os.environ | {"PATH": path}, check=True)
    assert "aws:sqs/queue:Queue" in (folder / "run.jsonl").read_text()
