"""Plain programs with a missing edge go wrong in the sandbox, and their ordered forms do not."""

import pytest

pytestmark = pytest.mark.engine

UP = "pulumi stack init dev; pulumi up --yes --skip-preview"


@pytest.mark.parametrize(
    ("case", "speed", "hazard", "error"),
    [
        ("coredns_beside_nodes", 200, "addon-degraded", None),
        ("cni_last", 200, "nodes-without-cni", "NodeCreationFailure"),
        ("only_tainted_nodes", 200, "addon-degraded", None),
        ("kapsule_namespace", 60, "nxdomain-served", ".api.k8s.fr-par.scw.cloud: no such host"),
        ("kapsule_private_pool", 60, "nodes-without-egress", "needs a gateway"),
    ],
)
def test_a_race_shows_and_its_edge_cures_it(sandbox, case, speed, hazard, error):
    sandbox.shared_case(case)
    racy = sandbox.shell(UP, speed=speed)
    sandbox.shared_case(case, ordered=True)
    ordered = sandbox.shell(UP, speed=200)

    # A name that does not resolve also leaves the API unreachable.
    assert set(racy.hazards) - {"api-unreachable"} == {hazard}, racy.output
    assert f"sandbox: hazard {hazard}" in racy.output
    assert (racy.status != 0, (error or "") in racy.output) == (bool(error), True), racy.output
    assert (ordered.hazards, ordered.status) == ([], 0), ordered.output
