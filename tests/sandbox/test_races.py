"""Plain programs with a missing edge go wrong in the sandbox, and their ordered forms do not."""

import re

import pytest

pytestmark = pytest.mark.engine

UP = "pulumi stack init dev; pulumi up --yes --skip-preview"


def racy_run(sandbox, case, *, speed):
    """Its ordered form is run too, and must be clean."""
    sandbox.shared_case(case)
    racy = sandbox.shell(UP, speed=speed)
    sandbox.shared_case(case, ordered=True)
    ordered = sandbox.shell(UP, speed=200)
    assert (ordered.hazards, ordered.status) == ([], 0), ordered.output
    return racy


@pytest.mark.parametrize(
    ("case", "hazard", "fails"),
    [
        ("coredns_beside_nodes", "addon-degraded", False),
        ("cni_last", "nodes-without-cni", True),
        ("only_tainted_nodes", "addon-degraded", False),
    ],
)
def test_a_race_shows_on_eks_and_its_edge_cures_it(sandbox, case, hazard, fails):
    racy = racy_run(sandbox, case, speed=200)
    assert (racy.hazards, racy.status != 0) == ([hazard], fails), racy.output
    assert f"sandbox: hazard {hazard}" in racy.output
    assert ("NodeCreationFailure" in racy.output) == fails


@pytest.mark.parametrize(
    ("case", "hazard", "error"),
    [
        ("kapsule_namespace", "nxdomain-served", r"\.api\.k8s\.fr-par\.scw\.cloud( on [\d.:]+)?: no such host"),
        ("kapsule_private_pool", "nodes-without-egress", "needs a gateway"),
    ],
)
def test_a_race_fails_on_kapsule_and_its_edge_cures_it(sandbox, case, hazard, error):
    racy = racy_run(sandbox, case, speed=60)
    assert racy.status != 0
    assert hazard in racy.hazards
    assert re.search(error, racy.output), racy.output
