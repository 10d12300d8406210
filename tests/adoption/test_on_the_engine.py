"""A plain cluster is taken over with no change in AWS, and is firstup's from then on."""

import os
from pathlib import Path

import boto3
import pytest
import yaml

from tests.support.processes import shell
from tests.support.stack import Stack

pytestmark = [pytest.mark.engine, pytest.mark.oldest_engine]


def as_aws_has_it():
    eks, which = boto3.client("eks"), {"clusterName": "legacy"}
    groups = eks.list_nodegroups(**which)["nodegroups"]
    return {
        "cluster": eks.describe_cluster(name="legacy")["cluster"],
        "groups": {name: eks.describe_nodegroup(**which, nodegroupName=name)["nodegroup"] for name in groups},
        "addons": [eks.describe_addon(**which, addonName=name)["addon"] for name in eks.list_addons(**which)["addons"]],
        "entries": eks.list_access_entries(**which)["accessEntries"],
    }


def described(folder):
    return yaml.safe_load(Path(folder, "Pulumi.dev.yaml").read_text())["config"]["firstup:cluster"]


def take_over():
    old = Stack()
    old.up()
    before = as_aws_has_it()
    said = shell("firstup", "adopt", "-", "--into=new", stdin=old.export())
    assert "aws:eks/accessEntry:AccessEntry: developers" in said
    assert "role/developer" in shell("firstup", "adopt", "--cluster=legacy", "--into=live")
    description = described("new")
    assert description == described("live")

    os.chdir("new")
    stack = Stack()
    stack.preview()
    assert [change for change in stack.changes() if not change.startswith("create")] == []
    stack.up()
    assert {change.split()[1] for change in stack.changes()} == {"Gate", "kubernetes"}
    assert as_aws_has_it() == before
    stack.preview("--expect-no-changes")

    del description["tags"]["code"]  # Written again by PyYAML, it would lose its quotes.
    description["node_pools"]["web"]["instance_types"] = ["m6i.large"]
    stack.describe(description)
    said = stack.preview(ok=False)
    assert "Remove the pool's `adopt` too" in " ".join(said.split()), said
    del description["node_pools"]["web"]["adopt"]
    stack.describe(description)
    stack.up()
    replacing = [change.split()[0] for change in stack.changes() if " NodeGroup " in change]
    assert replacing == ["create-replacement", "replace", "delete-replaced"]
    assert "web" not in as_aws_has_it()["groups"]
    stack.destroy()
    assert boto3.client("eks").list_clusters()["clusters"] == []


def test_a_plain_cluster_is_adopted_unchanged(sandbox):
    sandbox.project(Path(__file__).with_name("plain_cluster.py"), config={"aws:region": "eu-west-1"})
    run = sandbox.call(take_over, speed=400)
    assert (run.status, run.hazards) == (0, []), run.output
