"""The drain of a pool, against a scripted API server."""

from urllib.parse import parse_qs, urlsplit

import pytest

from firstup._support.status import Failed, Ready
from firstup.clusters.drain import DrainCleanup
from firstup.gates.base import GateRun
from firstup.gates.nodes import NodesCheck
from firstup.kube import eviction_batches
from firstup.kube.drain import budgets_of
from tests.gates.objects import node
from tests.support.api_server import ApiServer
from tests.support.budgets import budget
from tests.support.gates import cleaning_up, polling

POOL = {"pool": "old", "labels": {"pool": "old"}, "isReachable": True}
BY_BUDGET = 429, {"message": "Cannot evict pod as it would violate the pod's disruption budget."}


def pod(name, on="a", phase="Running", tolerations=(), **metadata):
    metadata = {"name": name, "namespace": "shop", "uid": f"uid-{name}", "labels": {"app": name}, **metadata}
    return {"metadata": metadata, "spec": {"nodeName": on, "tolerations": tolerations}, "status": {"phase": phase}}


def replica(app, number, on="a", ready="True"):
    owners = [{"kind": "ReplicaSet", "uid": app, "controller": True}]
    made = pod(f"{app}-{number}", on, labels={"app": app}, ownerReferences=owners)
    made["status"]["conditions"] = [{"type": "Ready", "status": ready}]
    return made


class Cluster:
    def __init__(self):
        self.nodes = {name: node(name) for name in "ab"}
        self.pods, self.refusals, self.writes = [], {}, []

    def evicted(self):
        """Since the last call."""
        names, self.writes = [one.removeprefix("evict ") for one in self.writes if one.startswith("evict ")], []
        return names

    def __call__(self, path, body):
        url = urlsplit(path)
        *_, before, last = url.path.split("/")
        if before == "nodes":
            self.nodes[last] = body
            self.writes.append(f"node {last}")
            return 200, body
        if last == "eviction":
            assert body["deleteOptions"]["preconditions"] == {"uid": f"uid-{before}"}
            self.writes.append(f"evict {before}")
            if before not in self.refusals:
                self.pods = [one for one in self.pods if one["metadata"]["name"] != before]
            return self.refusals.get(before, (201, {}))
        on = parse_qs(url.query).get("fieldSelector", [""])[0].rpartition("=")[2]
        items = {
            "nodes": list(self.nodes.values()),
            "pods": [one for one in self.pods if on in ("", one["spec"]["nodeName"])],
            "poddisruptionbudgets": [budget("db"), budget("web")],
        }
        return 200, {"items": items[last], "metadata": {}}


@pytest.fixture
def cluster():
    with ApiServer(cluster := Cluster()).running() as server:
        cluster.job = GateRun({"cluster": server.url, **POOL}, {"kubeconfig": server.kubeconfig()})
        yield cluster


def test_every_node_is_cordoned_before_a_pod_is_evicted(cluster):
    cluster.pods = [pod("web"), pod("db", on="b")]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        assert look().seen == "2 pods still to move: shop/db, shop/web"
        assert cluster.writes == ["node a", "node b", "evict web", "evict db"]
        cluster.nodes["c"] = node("c")
        assert isinstance(look(), Ready)
    assert [one["spec"]["unschedulable"] for one in cluster.nodes.values()] == [True] * 3


@pytest.mark.parametrize(
    "refusal", [BY_BUDGET, (500, {"message": "It has two budgets."}), (400, {"message": "A webhook denied it."})]
)
def test_a_pod_that_may_not_go_is_named_and_only_progress_moves_the_deadline(cluster, refusal):
    cluster.pods, cluster.refusals = [pod("api"), pod("db")], {"db": refusal}
    with cleaning_up(DrainCleanup, cluster.job) as look:
        looks = [look() for _ in range(3)]
    assert [one.restarts_deadline for one in looks] == [True, True, False]
    assert looks[-1].seen == "1 pod still to move: shop/db"
    assert f"{refusal[1]['message']} It is under the disruption budget db. The nodes stay" in looks[-1].cause


@pytest.mark.parametrize(("replicas", "batches"), [(1, [1]), (2, [1, 1]), (3, [1, 1, 1]), (4, [2, 2]), (7, [3, 3, 1])])
def test_a_workload_without_a_budget_moves_a_third_at_a_time_as_its_replacements_turn_ready(cluster, replicas, batches):
    cluster.pods = [replica("api", n, on="ab"[n % 2]) for n in range(replicas)]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        for size in batches:
            look()
            gone = cluster.evicted()
            assert len(gone) == size
            cluster.pods += [replica("api", f"for-{name}", on="new", ready="False") for name in gone]
            look()
            assert cluster.evicted() == []
            cluster.pods[-size:] = [replica("api", f"for-{name}", on="new") for name in gone]
        assert isinstance(look(), Ready)


def test_a_budget_sets_its_own_pace_and_a_pod_that_does_not_serve_goes_at_once(cluster):
    cluster.pods = [replica(app, n) for app in ("web", "api") for n in range(3)] + [replica("api", 3, ready="False")]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        look()
        assert cluster.evicted() == ["web-0", "web-1", "web-2", "api-0", "api-3"]
        cluster.pods.append(replica("api", 4, on="new"))
        look()
    assert cluster.evicted() == ["api-1"], "the one that never served need not come back"


def test_replicas_on_other_pools_count(cluster):
    cluster.pods = [replica("api", n, on="a" if n < 2 else "other") for n in range(6)]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        look()
    assert cluster.evicted() == ["api-0", "api-1"]


def test_replacements_that_never_start_delay_the_drain_but_cannot_fail_it(cluster, monkeypatch):
    cluster.pods = [replica("api", n) for n in range(3)]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        assert [look().restarts_deadline for _ in range(3)] == [True] * 3
        assert cluster.evicted() == ["api-0"]
        monkeypatch.setattr(eviction_batches, "PATIENCE_SECONDS", 0)
        assert [isinstance(look(), Ready) for _ in range(3)] == [False, False, True]


def test_a_refused_batch_runs_into_the_deadline(cluster):
    cluster.pods, cluster.refusals = [replica("api", n) for n in range(3)], {"api-0": (400, {"message": "Denied."})}
    with cleaning_up(DrainCleanup, cluster.job) as look:
        assert [look().restarts_deadline for _ in range(3)] == [True, False, False]


def test_pods_that_cannot_move_or_serve_nobody_hold_nothing_up(cluster):
    cluster.nodes["b"] = node("b", ready="Unknown")
    cluster.pods = [
        pod("agent", ownerReferences=[{"kind": "DaemonSet"}]),
        pod("static", ownerReferences=[{"kind": "Node"}]),
        pod("job", phase="Succeeded"),
        pod("finalizer", deletionTimestamp="2020-01-01T00:00:00Z"),
        pod("stranded", on="b"),
    ]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        assert isinstance(look(), Ready)
    assert cluster.writes == ["node a", "node b"]


def test_a_pod_gets_its_grace_period(cluster):
    cluster.pods = [pod("web", deletionTimestamp="2999-01-01T00:00:00Z")]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        assert look().seen == "1 pod still shutting down: shop/web"
    assert "evict web" not in cluster.writes


def test_a_pod_that_tolerates_the_cordon_is_not_chased(cluster):
    anywhere = [{"operator": "Exists"}]
    cluster.pods = [pod("operator-1", tolerations=anywhere)]
    with cleaning_up(DrainCleanup, cluster.job) as look:
        look()
        cluster.pods = [pod("operator-2", tolerations=anywhere), pod("late")]
        look()
        assert isinstance(look(), Ready)
    assert cluster.writes[2:] == ["evict operator-1", "evict late"]


def test_only_the_pools_own_gate_lifts_the_cordon_and_only_ours(cluster):
    cluster.nodes["b"] = node("b", unschedulable=True)
    with cleaning_up(DrainCleanup, cluster.job) as look:
        look()
    for labels, cordoned in (({}, [True, True]), (POOL["labels"], [False, True])):
        with polling(NodesCheck, GateRun({"labels": labels, "count": 1}, cluster.job.access)) as look:
            look()
        assert [one["spec"]["unschedulable"] for one in cluster.nodes.values()] == cordoned


def test_it_signs_in_as_the_program_does_today(cluster):
    DrainCleanup.to_store(cluster.job)
    with cleaning_up(DrainCleanup, GateRun(cluster.job.condition, {"kubeconfig": "expired"})) as look:
        assert isinstance(look(), Ready)


def test_a_pool_that_cannot_be_reached_is_kept(cluster):
    with cleaning_up(
        DrainCleanup, GateRun({**POOL, "cluster": "private", "isReachable": False}, cluster.job.access)
    ) as look:
        status = look()
    assert isinstance(status, Failed)
    assert "--selector pool=old" in status.advice
    assert cluster.writes == []


@pytest.mark.parametrize(
    ("selector", "covers"),
    [
        (None, False),
        ({}, True),
        ({"matchLabels": {"app": "db"}}, False),
        ({"matchExpressions": [{"key": "app", "operator": "In", "values": ["db", "web"]}]}, True),
        ({"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["web"]}]}, False),
        ({"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["web"]}]}, True),
        ({"matchExpressions": [{"key": "tier", "operator": "Exists"}]}, False),
        ({"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}, True),
    ],
)
def test_budgets_are_matched_as_kubernetes_does(selector, covers):
    assert budgets_of(pod("web"), [{"metadata": {"name": "b"}, "spec": {"selector": selector}}]) == ["b"] * covers
