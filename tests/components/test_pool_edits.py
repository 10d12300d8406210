"""What a pool's gates decide about an edit, and the time that its provider gets."""

import pytest

from firstup import ConfigError, EksClusterArgs
from firstup.clusters.sizes import WithSizes, namesakes
from firstup.eks.gates.pool_settings import PoolSettingsGuard
from firstup.gates.base import GateRun
from firstup.kapsule.gates.pool_settings import PoolSettingsStep

SIZES = {"autoscaled": True, "size": 2, "minSize": 1, "maxSize": 10}


@pytest.mark.parametrize(
    ("edit", "live", "inherited", "wanted"),
    [
        ({"maxSize": 30}, 9, None, 9),
        ({"size": 5}, 1, None, 1),
        ({"maxSize": 4}, 9, None, 4),
        ({"minSize": 5, "size": 5}, 3, None, 5),
        ({}, 2, 9, 9),
        ({"minSize": 0}, 2, 0, 0),
        ({}, 2, 15, 10),
        ({}, 6, 3, 6),
        ({"notes": {"startSize": 6}}, 6, 3, 3),
        ({"autoscaled": False}, 9, None, 2),
    ],
)
def test_an_autoscaled_pool_keeps_its_size_within_its_bounds(edit, live, inherited, wanted):
    assert WithSizes.load(GateRun(SIZES | edit, {})).wanted_size(live, inherited) == wanted


def test_a_sibling_with_a_longer_name_is_no_namesake():
    names = ["shop-a-0123abc", "shop-a-fedcba9", "shop-a-gpu-0123abc", "shop-a", "shop-b-0123abc"]
    assert namesakes("shop-a-0123abc", names) == ["shop-a-fedcba9"]
    assert namesakes("custom", ["other"]) == []


def test_only_the_removal_of_a_key_renews_a_group():
    stored, counts = None, []
    for given in ([], ["disk.iops"], ["disk.iops", "release_version"], ["disk.iops"], ["disk.iops"], []):
        stored = PoolSettingsGuard.to_store(GateRun({"given": given}, {}, previous=stored))
        counts.append(stored["renewals"])
    assert counts == [0, 0, 0, 1, 1, 2]


@pytest.mark.parametrize(
    ("key", "edit", "is_refused"),
    [
        ("disk.size", {}, True),
        ("security_group_id", {}, True),
        ("disk.type", {"pool": "replaced"}, False),
        ("disk.size", {"given": ["disk.size"]}, False),
        ("zone", {"pool": "replaced"}, True),
        ("zone", {"isInDefaultZone": True}, False),
    ],
)
def test_a_removal_that_a_kapsule_pool_would_not_follow_is_refused(key, edit, is_refused):
    old = {"pool": "same", "given": [key], "isInDefaultZone": False}
    said = PoolSettingsStep.refusal(old, old | {"given": []} | edit) or ""
    assert said.startswith(f"Removing `{key}` would have no effect") == bool(said) == is_refused


def test_an_update_gets_time_for_each_batch_of_nodes(eks):
    large = {"autoscaled": True, "max_size": 40}
    pools = {"small": {"size": 2}, "large": large, "quick": large | {"max_unavailable_percent": 25}}
    graph = eks(node_pools=pools)
    minutes = [graph[f"NodeGroup:shop-{name}"].request.customTimeouts.update for name in pools]
    assert minutes == ["110m", "1060m", "160m"]


@pytest.mark.parametrize(
    ("pool", "limit"),
    [
        ({}, {"maxUnavailablePercentage": 33}),
        ({"max_unavailable": 1}, {"maxUnavailable": 1}),
        ({"max_unavailable_percent": 10}, {"maxUnavailablePercentage": 10}),
    ],
)
def test_a_third_of_a_pool_is_rolled_at_once_unless_it_has_a_limit_of_its_own(eks, pool, limit):
    assert eks(node_pools={"system": pool})["NodeGroup:shop-system"].inputs["updateConfig"] == limit


def test_an_upgrade_by_a_new_group_changes_no_input_and_replaces_in_place_of_a_roll(eks):
    rolled, renewed = (
        eks(node_pools={"system": {"upgrade": way}})["NodeGroup:shop-system"] for way in ("roll", "new-group")
    )
    assert rolled.inputs == renewed.inputs
    assert not rolled.request.replaceOnChanges
    assert set(renewed.request.replaceOnChanges) == {"version", "releaseVersion", "launchTemplate"}


def test_an_adopted_group_cannot_be_upgraded_by_a_new_one(eks):
    pool = {"adopt": "old", "role_arn": "arn:aws:iam::111122223333:role/node", "upgrade": "new-group"}
    with pytest.raises(ConfigError, match=r"system\.upgrade: cannot replace a group that keeps its name"):
        eks(node_pools={"system": pool})


def test_a_drain_comes_between_the_nodes_gate_and_the_group_and_is_left_out_with_the_cluster(eks):
    graph = eks()
    assert graph.waits("shop-system-nodes", "shop-system-drain", "shop-system-size")
    assert graph.waits("shop-system-drain", "NodeGroup:shop-system", "shop-api")
    assert graph["shop-system-drain"].request.deletedWith == graph["Cluster:shop"].urn


def test_a_pool_that_can_no_longer_be_reached_keeps_the_gate_whose_deletion_would_drain_it(eks):
    assert "shop-system-drain" in eks(endpoint={"public": False, "reachable": False})


CUSTOM = {"ami_type": "CUSTOM", "launch_template": {"id": "lt-0a1b2c3d", "version": 1}}
OWN_ROLE = {"selectors": ["jobs"], "role_arn": "arn:aws:iam::111122223333:role/pods"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"node_pools": {"a": CUSTOM | {"version": "1.33"}}}, "a.version: has no effect"),
        ({"node_pools": {"a": CUSTOM | {"release_version": "1.34.1-20260101"}}}, "a.release_version: has no effect"),
        ({"fargate_profiles": {"a": OWN_ROLE | {"policies": ["ReadOnlyAccess"]}}}, "a.policies: cannot be set"),
    ],
)
def test_a_key_that_would_be_skipped_is_refused(eks, fields, words):
    with pytest.raises(ConfigError, match=words):
        eks(**fields)


@pytest.mark.parametrize("pool", [{}, {"ami_type": "AL2023_x86_64_NVIDIA"}, {"version": "1.34"}])
def test_an_upgrade_that_leaves_a_pinned_image_behind_is_refused(eks, pool):
    with pytest.raises(ConfigError, match=r"a.release_version: is an image for Kubernetes 1.33, .* to run 1.34"):
        eks(version="1.34", node_pools={"a": pool | {"release_version": "1.33.5-20260101"}})


@pytest.mark.parametrize(
    "pool",
    [
        {"release_version": "1.34.1-20260101"},
        {"release_version": "1.33.5-20260101", "version": "1.33"},
        {"release_version": "1.51.0-47438798", "os": "bottlerocket"},
    ],
)
def test_a_pinned_image_that_suits_the_pool_is_taken(pool):
    args = EksClusterArgs(version="1.34", node_pools={"a": pool})
    assert args.node_pools["a"].release_version == pool["release_version"]
