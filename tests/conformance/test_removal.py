"""Removing a key restores its default or is refused, as the real AWS provider sees it with no refresh."""

import json
from collections import defaultdict

import pytest

from tests.conformance import optional_keys, removal, tofu
from tests.support.sandbox import Sandbox


def test_every_optional_key_is_given_a_value():
    """A new key gets a value in `descriptions`, or a place in `BESIDE_AWS`."""
    clusters = optional_keys.descriptions(defaultdict(list))
    given = {key for description in clusters.values() for key, _ in optional_keys.given(description)}
    assert optional_keys.wanted() - given == set()
    assert {"node_pools.*.disk.iops", "access_entries.*.policies.*.namespaces"} < optional_keys.wanted()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    tofu.install()
    sandbox = Sandbox(tmp_path_factory.mktemp("removal"))
    run = sandbox.call(removal.set_then_remove, speed=240)
    assert run.status == 0, run.output
    return json.loads((sandbox.folder / removal.REPORT).read_text())


@pytest.mark.conformance
def test_no_removed_key_keeps_its_value(report):
    outcomes = report["outcomes"]
    assert outcomes.keys() == optional_keys.wanted()
    assert {key: outcome for key, outcome in outcomes.items() if outcome.startswith("keeps")} == {}
    # The first two only become outputs, and the third is a resource option.
    unchanged = {key for key, outcome in outcomes.items() if outcome == "unchanged"}
    assert unchanged == {"network.vpc_id", "network.public_subnet_ids", "node_pools.*.upgrade"}


@pytest.mark.conformance
def test_the_removals_reach_aws(report):
    assert report["drift"] == {}
    assert report["entry"] == [[], "arn:aws:sts::123456789012:assumed-role/developer/{{SessionName}}"]
