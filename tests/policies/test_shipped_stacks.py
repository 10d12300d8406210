"""firstup's own stacks are free of races, and the pack notices when an edge is taken out of them."""

import json
import re

import pytest

from firstup_policies import check, graph_of
from tests.policies.edge_removal import order_changing_removals
from tests.support.sandbox import REPOSITORY, copy_shipped

STACKS = sorted(path.name.split(".")[1] for path in REPOSITORY.glob("Pulumi.*.yaml"))
# Edges that a rule is about, as "later -> earlier". The rest add a gate, which no rule demands, or are caution.
COVERED = re.compile(
    # No rule can tell that an instance is a node, or read a step that runs over SSH.
    r"(?!Instance |LoadBalancer |Gate \S+-(claim|node|resolver) -> Listener )"
    r".* -> (RolePolicyAttachment|Route|PodIdentityAssociation|GatewayNetwork|Listener|Record) .*"
    r"|NodeGroup .* -> RouteTableAssociation .*private.*"
    # The gates that are left out only take the pool's ID, and nothing needs them to have nodes.
    r"|Gate (?!\S+-(drain|size|settings) )\S+ -> (NodeGroup|Pool) .*"
    r"|Gate (?P<addon>\S+) -> Addon (?P=addon)"
)


@pytest.mark.engine
@pytest.mark.parametrize("stack", STACKS)
def test_a_shipped_stack_has_no_finding_until_an_edge_is_removed(stack, sandbox, capsys):
    copy_shipped(stack, sandbox.folder)
    run = sandbox.shell(f"""
        pulumi stack init {stack}
        pulumi preview --policy-pack {REPOSITORY / "policies"}
        pulumi preview --json --show-sames > plan.json
    """)
    assert run.status == 0, run.output
    assert "[advisory]" not in run.output
    graph = graph_of(json.loads((sandbox.folder / "plan.json").read_text()))
    report = check(graph)
    assert (report.findings, report.notices) == ([], [])

    removals = list(order_changing_removals([resource.state for resource in graph.resources]))
    explicit = [removal for removal in removals if not removal.carries_data]
    covered = [removal for removal in removals if COVERED.fullmatch(f"{removal.later} -> {removal.earlier}")]
    with capsys.disabled():
        for kind, group in {"order-changing": removals, "dependsOn": explicit, "covered by a rule": covered}.items():
            print(
                f"\n{stack}: caught {sum(bool(removal.rules) for removal in group)} of {len(group)} removals: {kind}",
                end="",
            )
    assert any(removal.rules for removal in removals)
    assert [removal for removal in covered if not removal.rules] == []
