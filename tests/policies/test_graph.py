"""Reachability, against a plain search; and findings, against changes that must not matter."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstup_policies import Graph, InputError, check, graph_of
from firstup_policies.graph.order import shortest_path
from firstup_policies.graph.tokens import GATE
from firstup_policies.graph.values import SECRET, SIGNATURE, UNKNOWN, walk
from firstup_policies.rules import RULES
from tests.policies.recording import VIEWS, export_of
from tests.policies.states import state, urn

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
EXAMPLES = [program for rule in RULES.values() for program in (rule.example.wrong_program, rule.example.right_program)]


def random_states(rng, *, components):
    states = []
    for number in range(rng.randint(1, 25)):
        custom = [s for s in states if s["custom"]]
        made = state(f"r{number}", after=rng.sample(states, min(len(states), rng.randint(0, 2))))
        if states and rng.random() < 0.4:
            made["parent"] = rng.choice(states)["urn"]
        if custom and rng.random() < 0.3:
            made["provider"] = rng.choice(custom)["urn"] + "::id"
        states.append(made | {"custom": not (components and rng.random() < 0.3)})
    return rng.sample(states, len(states))


def upstream_by_search(states, start):
    edges = {s["urn"]: [*s["dependencies"], s.get("parent"), s.get("provider", "")[:-4]] for s in states}
    seen, pending = set(), [start]
    while pending:
        fresh = set(filter(None, edges[pending.pop()])) - seen
        seen |= fresh
        pending += fresh
    return seen


@seeded
@given(st.randoms(use_true_random=True))
def test_reachability_and_paths_agree_with_a_plain_search(rng):
    states = random_states(rng, components=False)
    graph = Graph(states)
    for later in graph.resources:
        upstream = upstream_by_search(states, later.urn)
        assert {earlier.urn for earlier in graph.resources if later.after(earlier)} == upstream
        for earlier in graph.resources:
            path = shortest_path(later, earlier)
            assert bool(path) == (earlier.urn in upstream)
            assert all(path[i + 1] in path[i].edges for i in range(len(path) - 1))


@seeded
@given(st.randoms(use_true_random=True))
def test_edges_to_components_only_add_order_and_never_make_a_cycle(rng):
    states = random_states(rng, components=True)
    graph = Graph(states)
    for later in graph.resources:
        assert all(later.after(graph.by_urn[u]) for u in upstream_by_search(states, later.urn))
        assert not any(later.after(other) and other.after(later) for other in graph.resources)


def test_an_edge_to_a_remote_component_covers_its_contents_but_not_what_the_caller_adds_later():
    component = state("cluster", custom=False)
    inner = state("inner", parent=component["urn"])
    user = state("user", after=[component])
    added = state("added", after=[user], parent=component["urn"])
    found = Graph([added, user, inner, component]).by_urn
    assert found[user["urn"]].after(found[inner["urn"]])
    assert not found[user["urn"]].after(found[added["urn"]])


def test_the_teardown_gates_edge_to_its_cluster_covers_the_pools_and_hides_no_race_with_the_rest():
    cluster = state("cluster", custom=False)
    pool, chart = (state(name, parent=cluster["urn"]) for name in ("pool", "chart"))
    hold = state("hold", GATE, after=[pool], parent=cluster["urn"], inputs={"kind": "teardown-hold"})
    teardown = state("teardown", GATE, after=[cluster], parent=cluster["urn"], inputs={"kind": "teardown"})
    late = state("late", after=[teardown], parent=cluster["urn"])
    found = Graph([late, teardown, hold, chart, pool, cluster]).by_urn
    assert found[teardown["urn"]].after(found[pool["urn"]])
    assert found[late["urn"]].unordered_with(found[chart["urn"]])


@pytest.mark.parametrize("step", [1, -1])
def test_a_chain_ten_thousand_deep(step):
    graph = Graph([state(i, dependencies=[urn(i - 1)] if i else []) for i in range(10_000)][::step])
    assert len(shortest_path(graph.by_urn[urn(9_999)], graph.by_urn[urn(0)])) == 10_000
    assert check(graph).findings == []


def test_a_cycle_is_named():
    states = [state("x", dependencies=[urn("a")]), state("a", parent=urn("b")), state("b", dependencies=[urn("a")])]
    with pytest.raises(InputError, match='cycle: shop:index:Thing "a" -> shop:index:Thing "b" -> shop:index:Thing "a"'):
        Graph(states)


def involved(document, rename=lambda urn: urn):
    """Two joins or two owners have no direction, so a finding is the set of resources in it."""
    findings = check(graph_of(document)).findings
    return sorted((f.rule, sorted(map(rename, {f.urn, *f.needs, *f.related}))) for f in findings)


@seeded
@given(st.sampled_from(EXAMPLES), st.sampled_from(VIEWS), st.randoms(use_true_random=True))
def test_findings_depend_on_neither_order_nor_names(program, view, rng):
    document = export_of(program, view)
    urns = [s["urn"] for s in document["deployment"]["resources"] if not s["urn"].endswith("::default")]
    names = {old: f"{old.rpartition('::')[0]}::n{rng.getrandbits(40)}" for old in urns}
    text = json.dumps(document)
    for old, new in names.items():
        text = text.replace(f'"{old}"', f'"{new}"').replace(f'"{old}::', f'"{new}::')
    changed = json.loads(text)
    for entries in (
        changed["deployment"]["resources"],
        *(s.get("dependencies", []) for s in changed["deployment"]["resources"]),
    ):
        rng.shuffle(entries)
    assert involved(changed) == involved(document, lambda old: names.get(old, old))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_an_input_of_any_shape_breaks_no_rule(seed):
    from tests.policies import test_rules_bootstrap, test_rules_nodes, test_rules_objects

    rng = random.Random(seed)
    odd = [None, UNKNOWN, "[secret]", {SIGNATURE: SECRET, "ciphertext": "x"}, 0, True, "", "x", [], [[1]], {"a": {}}]
    modules = (test_rules_bootstrap, test_rules_nodes, test_rules_objects)
    for program in EXAMPLES + [case[0] for module in modules for case in module.RACY.values()]:
        for _ in range(5):
            document = export_of(program)
            inputs = [s.get("inputs") for s in document["deployment"]["resources"]]
            for _, value in list(walk(inputs)):
                for key in list(value) if type(value) is dict else ():
                    if rng.random() < 0.15:
                        value[key] = rng.choice(odd)
            assert all(finding.message for finding in check(graph_of(document)).findings)
