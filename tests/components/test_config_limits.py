"""Limits are above real use, and what passes them is refused before its items are looked at."""

import functools

import pytest

import firstup
from firstup.config.stack import read_description
from tests.components.descriptions import DESCRIPTIONS, changed

ALL = list(DESCRIPTIONS)
CHART = {"chart": "oci://charts.example.com/app"}


def named(count, value):
    return {f"n{index}": value for index in range(count)}


def hosts(pools, each):
    return {f"p{pool}": [f"10.1.{pool}.{host + 1}" for host in range(each)] for pool in range(pools)}


@pytest.mark.parametrize("kind", ALL)
def test_the_largest_cluster_is_taken(kind):
    pools = hosts(100, 2) if kind == "kubeadm" else named(100, {"size": 500})
    *_, args = read_description(changed(kind, {"node_pools": pools, "addons": named(200, CHART)}), where="")
    assert (len(args.node_pools), len(args.addons)) == (100, 200)


# The items are wrong too, so one problem alone shows that none of them was validated.
PAST = [
    (ALL, "node_pools", named(101, {"bad": 1}), "at most 100 items, and has 101"),
    (ALL, "addons", named(50_000, 1), "at most 200 items, and has 50000"),
    (ALL, "teardown", named(1001, 1), "at most 1000 items"),
    (ALL, "node_pools.batch.labels", named(1001, 1), "at most 1000 items"),
    (ALL, "addons.app.values.text", "x" * (4 * 2**20 + 1), "longer than 4 MiB"),
    (["eks", "kapsule"], "node_pools.batch.taints", [1] * 51, "at most 50 items"),
    (["eks", "kapsule"], "node_pools.batch.size", 5001, "less than or equal to 5000"),
    (["eks"], "tags", named(46, 1), "at most 45 items"),
    (["eks"], "access_entries", named(1001, 1), "at most 1000 items"),
    (["kubeadm"], "node_pools.batch.hosts", [1] * 251, "at most 250 items"),
    (["kubeadm"], "node_pools", hosts(100, 250), "25001 hosts, and a cluster takes at most 500"),
]
CASES = [pytest.param(kind, *rest, id=f"{kind}-{rest[0]}") for kinds, *rest in PAST for kind in kinds]


@pytest.mark.parametrize(("kind", "path", "value", "message"), CASES)
def test_past_a_limit_the_message_states_it(kind, path, value, message):
    with pytest.raises(firstup.ConfigError) as caught:
        read_description(changed(kind, {path: value}), where="cluster")
    (problem,) = caught.value.problems
    assert problem.path == f"cluster.{path}"
    assert message in problem.message


def test_a_description_that_is_deep_endless_or_a_bomb_is_refused():
    endless = {}
    endless["again"] = endless
    deep = functools.reduce(lambda inner, _: {"a": inner}, range(5000), {})
    bomb = functools.reduce(lambda inner, _: [inner] * 10, range(12), [])
    for values, message in [(deep, "64 levels"), (endless, "64 levels"), ({"a": bomb}, "200,000 values")]:
        with pytest.raises(firstup.ConfigError, match=message):
            read_description(changed("eks", {"addons.app.values": values}), where="cluster")
