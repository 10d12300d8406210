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
from tests.support.manual import PAGES, code_blocks, sections
from tests.support.sandbox import REPOSITORY

# The blocks under one heading count as one.
BLOCKS = {
    (page.rpartition("/")[2].removesuffix(".md"), heading): "".join(blocks)
    for page in PAGES
    for heading, blocks in sections(page, "sh").items()
}


def on_page(page):
    return [block for block in BLOCKS if block[0] == page]


# One project's life, in this order.
TOUR = [
    ("commands", "init"),
    *on_page("config"),
    ("ci", "Check a pull request for races"),
    ("timeline", "Record and show a timeline"),
    ("commands", "Credentials for wait"),
    ("ci", "Wait for a deployment that Pulumi does not manage"),
    ("gates", "Skip a gate"),
    *on_page("policies"),
    ("ci", "Deploy"),
    ("troubleshooting", "After a kill"),
]
OWN_SANDBOX = ("sandbox", "Run a command in the sandbox")
TUTORIAL_SETUP = [("tutorial", "Install firstup"), ("tutorial", "Start the sandbox")]
TUTORIAL = [block for block in on_page("tutorial") if block not in TUTORIAL_SETUP]
SUBNET_TAGS = ("existing-vpc", "Tag the subnets for load balancers")
ONLY_PARSED = {
    "their make targets are what CI runs, or their commands are in the tour": on_page("README"),
    "the tutorial's test starts where these end": TUTORIAL_SETUP,
    "a synopsis": [("commands", "doctor")],
    "tests/cli/test_wait.py runs it": [("commands", "wait")],
    "tests/dns/test_txt.py runs it": [("dns", "Wait for a record that something else creates")],
    "tests/stacks/test_changes.py takes these steps": [("day-two", "A cluster that was deleted by hand")],
    "tests/rehearsal runs the command": [*on_page("rehearsal"), ("ci", "Rehearse without cloud credentials")],
    "the manual marks them as not run": on_page("kubeadm"),
}


def test_every_block_is_run_or_has_its_reason():
    excused = [block for blocks in ONLY_PARSED.values() for block in blocks]
    run = [*TOUR, OWN_SANDBOX, *TUTORIAL, *on_page("several-stacks"), SUBNET_TAGS]
    assert sorted(BLOCKS) == sorted([*run, *excused])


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
    for arguments in re.findall(r"(?:^ *|\| |\$\()firstup ([^)\n]+)", code, re.MULTILINE):
        parse_firstup(shlex.split(arguments, comments=True))
    for target in re.findall(r"^make (\w+)", code, re.MULTILINE):
        assert f"\n{target}:" in (REPOSITORY / "Makefile").read_text()


@pytest.mark.engine
@pytest.mark.long
@pytest.mark.release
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
    folder = sandbox.project("import pulumi_aws as aws; aws.sns.Topic('jobs')")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", BLOCKS[OWN_SANDBOX]], cwd=folder, env=os.environ | {"PATH": path}, check=True)
    assert "aws:sns/topic:Topic" in (folder / "run.jsonl").read_text()


@pytest.mark.engine
@pytest.mark.long
def test_the_tutorial_prints_what_the_page_shows(sandbox):
    # The page expects this one command to fail.
    script = "".join(BLOCKS[block] for block in TUTORIAL).replace("pulumi preview\n", "! pulumi preview\n")
    run = sandbox.run(["bash", "-eo", "pipefail", "-c", script])
    assert (run.status, run.hazards) == (0, []), run.output
    shown = "".join(code_blocks("docs/tutorial.md", "text")).splitlines()
    printed = set(map(without_figures, run.output.splitlines()))
    assert [line for line in shown if line != "..." and without_figures(line) not in printed] == []


def without_figures(line):
    """Times, addresses and counts differ between runs and releases."""
    return " ".join(re.sub(r"\d[\d.m]*", "0", line).split())


@pytest.mark.engine
@pytest.mark.long
@pytest.mark.release
def test_several_stacks_come_up_and_go_down_in_order(sandbox):
    projects = ("network", "cluster", "app")
    for name, program in zip(projects, code_blocks("docs/guides/several-stacks.md", "python"), strict=True):
        sandbox.write(f"{name}/Pulumi.yaml", f"name: {name}\nruntime: python\n")
        sandbox.write(f"{name}/__main__.py", program)
    up, destroy = (BLOCKS[block] for block in on_page("several-stacks"))
    tag = re.sub(r"(subnet-\w+ )+", "$subnet ", BLOCKS[SUBNET_TAGS])
    script = [
        "export PULUMI_SKIP_CONFIRMATIONS=true",
        *(f"pulumi stack init dev --cwd {name}" for name in projects),
        up,
        "pulumi stack output kubeconfig --cwd cluster --show-secrets > kubeconfig",
        "kubectl --kubeconfig kubeconfig get namespaces --output name",
        "pulumi stack export --cwd app > app.json",
        "subnet=$(aws ec2 describe-subnets --query 'Subnets[-1].SubnetId' --output text)",
        tag,
        destroy,
    ]
    run = sandbox.shell("\n".join(script))
    assert (run.status, run.hazards) == (0, []), run.output
    assert "namespace/web" in run.output
    assert "certificate-authority-data" not in (sandbox.folder / "app.json").read_text()
