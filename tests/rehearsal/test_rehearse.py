"""`firstup rehearse`, as a user runs it."""

import re
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from firstup.cli.app import app
from firstup.cli.rehearsal.plan import Plan
from tests.stacks.pieces import OWN_ROLE_AND_SUBNETS
from tests.support.sandbox import copy_shipped

# The log group has no edge to the cluster, and wins that race unless it is held back.
LOG_GROUP_BESIDE_CLUSTER = """
aws.cloudwatch.LogGroup("logs", name="/aws/eks/shop/cluster")
aws.eks.Cluster(
    "shop",
    name="shop",
    role_arn=role.arn,
    vpc_config={"subnet_ids": subnets},
    enabled_cluster_log_types=["api"],
    opts=pulumi.ResourceOptions(depends_on=[policy]),
)
"""


def firstup(folder, command):
    words = [sys.executable, "-m", *shlex.split(command)]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    print(done.stdout + done.stderr)
    return done.returncode, done.stdout + done.stderr


def rows(output):
    return [line.split()[:4] for line in output.splitlines() if re.match(r" +\d+  ", line)]


@pytest.mark.engine
@pytest.mark.parametrize(("stack", "seed"), [("eks", 2), ("kapsule", 3)])
@pytest.mark.long
@pytest.mark.release
def test_a_shipped_stack_is_clean_under_hostile_timing(stack, seed, tmp_path):
    copy_shipped(stack, tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    status, output = firstup(tmp_path, f"firstup rehearse --stack {stack} --seed {seed} --runs 2 --speed 200")
    assert (status, rows(output)) == (0, [[str(number), "clean", "ok", "ok"] for number in (seed, seed + 1)])
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.engine
def test_a_race_is_found_explained_and_replayed(sandbox):
    folder = sandbox.project(OWN_ROLE_AND_SUBNETS + LOG_GROUP_BESIDE_CLUSTER)
    status, found = firstup(folder, "firstup rehearse --stack dev --seed 7 --runs 1 --speed 200")
    assert (status, rows(found)) == (1, [["7", "bad", "failed", "ok"]])
    assert re.search(r"up failed: logs: .*ResourceAlreadyExistsException", found)
    assert "mandatory cluster-before-log-group" in found

    status, replayed = firstup(folder, re.search("Replay: (.*)", found)[1])
    assert (status, rows(replayed)) == (1, rows(found))
    assert "ResourceAlreadyExistsException" in replayed


@pytest.mark.engine
def test_a_type_that_is_not_modelled_is_incomplete_until_it_is_allowed(sandbox):
    folder = sandbox.project("import pulumi_aws as aws; aws.sns.Topic('jobs')")
    status, output = firstup(folder, "firstup rehearse --stack dev --runs 1")
    assert (status, rows(output)) == (3, [["1", "incomplete", "ok", "ok"]])
    assert output.count("sandbox: running ") == 1
    assert "add: --allow-inert aws:sns/topic:Topic" in output
    status, output = firstup(folder, "firstup rehearse --stack dev --runs 1 --allow-inert 'aws:sns/*'")
    assert (status, rows(output)) == (0, [["1", "clean", "ok", "ok"]])


@pytest.mark.engine
def test_a_program_that_cannot_start_ends_the_rehearsal(sandbox):
    folder = sandbox.project("import firstup; firstup.cluster_from_config()")
    status, output = firstup(folder, "firstup rehearse --stack dev --runs 25 --jobs 1")
    assert (status, rows(output)) == (2, [])
    assert "firstup:cluster: is not set" in output


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({}, "--stack dev", "there is no Pulumi.yaml"),
        ({"Pulumi.yaml": "- a"}, "--stack dev", "is not a project"),
        ({"Pulumi.yaml": "runtime: {name: cobol}"}, "--stack dev", "pulumi-language-cobol is not installed"),
        ({"Pulumi.yaml": "runtime: python"}, "--stack dev --reference a/b/c", "takes STACK=FOLDER"),
        ({"Pulumi.yaml": "runtime: python"}, "--stack dev --reference a/b/c=.", "no Pulumi project named b"),
        ({"Pulumi.yaml": "runtime: python", "o.json": "[]"}, "--stack dev --reference a/b/c=o.json", "stack output"),
        ({"Pulumi.yaml": "runtime: python", "Pulumi.prod.yaml": ""}, "--stack prd", "Choose one of: prod"),
        ({"Pulumi.yaml": "runtime: python"}, "--stack '$(touch x)'", "bare name"),
        ({"Pulumi.yaml": "runtime: python"}, "--stack dev --runs 0", "--runs"),
        ({"Pulumi.yaml": "runtime: python"}, "--stack dev --speed nan", "above 0"),
        ({"Pulumi.yaml": "runtime: python"}, "--stack dev --tools absent", "absent does not exist"),
        ({"Pulumi.yaml": "runtime: python"}, "--stack dev --charts .", "no folder with chart archives"),
    ],
)
def test_bad_input_is_refused_before_any_run(files, arguments, words, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, f"rehearse {arguments}", env={"NO_COLOR": "1", "TERM": "dumb"})
    assert result.exit_code == 2
    assert words in result.output


def test_a_replay_keeps_every_setting_that_shapes_a_run():
    plan = Plan("dev", speed=120, minutes=5, parallel=1, allowed=("aws:sns/*",), tools="/my tools", charts="/charts")
    wanted = "firstup rehearse --stack dev --seed 7 --runs 1 --speed 120 --timeout 5 --parallel 1"
    assert plan.replay(7) == f"{wanted} --tools '/my tools' --charts /charts --allow-inert 'aws:sns/*'"
    given = Plan("dev", references=("a/b/c=../b",), cluster=True)
    assert given.replay(1).endswith("--runs 1 --reference a/b/c=../b --cluster")
