"""What the deletes of a host's two gates do, by what the hosts say. The hosts here are fakes."""

import contextlib
import json
from functools import partial

import pytest

from firstup._support.status import Failed, Ready, Waiting
from firstup.gates.base import GateRun
from firstup.kubeadm.gates.claim import ClaimStep
from firstup.kubeadm.gates.node import NodeStep
from firstup.kubeadm.steps import leave, remote
from firstup.ssh.client import Result, SshError
from tests.support.gates import cleaning_up, polling

STACK = {"id": "a1", "name": "shop/prod", "hasOldClaims": False}
POD = {"metadata": {"namespace": "shop", "name": "db-0"}, "spec": {}, "status": {"phase": "Running"}}


def described(name):
    address = {"a": "10.0.0.1", "b": "10.0.0.2"}[name]
    return {"name": name, "address": address, "isController": True, "ssh": {"address": name}}


class Pair:
    """The controllers `a` and `b`. It is always `b` that leaves."""

    def __init__(self):
        own = {"in_cluster": "yes", "version": "1.34.3", "stack": "a1 shop/prod", "claim-gate": "c", "node-gate": "n"}
        self.facts = {name: own | {"claim": f"k8s.test {name} controller"} for name in "ab"}
        self.address_of_b, self.fails, self.done, self.warnings = "10.0.0.2", set(), [], []

    @contextlib.contextmanager
    def connect(self, target, _access):
        if target["address"] not in self.facts:
            raise SshError(Waiting("no SSH connection"))
        yield type("Shell", (), {"run": lambda _, *words, **__: self.run(target["address"], words)})()

    def run(self, host, words):
        said = f"{words[3]}.sh" if words[0] == "sh" else " ".join(words)
        for deed in ("drain", "uncordon", "member remove", "delete node", "reset", "rm -rf", "write.sh"):
            if deed in said:
                self.done.append(deed)
                return Result(int(deed in self.fails), "", "refused")
        status = {"conditions": [{"type": "Ready", "status": "True"}], "addresses": [{"address": self.address_of_b}]}
        answers = {
            "state": "\n".join(f"{key}={value}" for key, value in self.facts[host].items()),
            "get node": json.dumps({"spec": {}, "status": status}),
            "get pods": json.dumps({"items": [POD]}),
            "member list": json.dumps({"members": [{"ID": 2, "name": "b", "peerURLs": [f"//{self.address_of_b}:"]}]}),
        }
        return Result(0, next((answer for asked, answer in answers.items() if asked in said), ""), "")

    def outcome(self, probe, **own):
        """The last of enough looks for any step that ends."""
        condition = {
            "cluster": "k8s.test",
            "node": described("b"),
            "controllers": [described("a")],
            "settings": {"host": "k8s.test"},
            "drainSeconds": 0,
        }
        with probe(GateRun(condition | own, {}, warn=self.warnings.append)) as check:
            for _ in range(20):
                if not isinstance(last := check(), Waiting):
                    break
        return last

    def delete_node(self):
        return self.outcome(partial(cleaning_up, NodeStep), stack=STACK, id="n")

    def delete_claim(self):
        return self.outcome(partial(cleaning_up, ClaimStep), stack=STACK, id="c", machine="10.0.0.2")


@pytest.fixture
def pair(monkeypatch):
    hosts = Pair()
    monkeypatch.setattr(remote, "connect", hosts.connect)
    monkeypatch.setattr(leave, "_PATIENCE_SECONDS", -1)
    return hosts


def test_a_node_is_drained_and_taken_out_before_it_is_reset(pair):
    assert isinstance(pair.delete_node(), Ready)
    assert pair.done == ["drain", "member remove", "delete node", "reset"]


def test_at_the_deadline_the_node_stays_and_takes_pods_again(pair):
    pair.fails = {"drain"}
    outcome = pair.delete_node()
    assert isinstance(outcome, Failed)
    assert "shop/db-0" in outcome.seen
    assert pair.done == ["drain", "uncordon"]


@pytest.mark.parametrize("delete", [Pair.delete_node, Pair.delete_claim])
def test_a_member_that_etcd_keeps_is_not_reset(pair, delete):
    pair.fails = {"member remove"}
    del pair.facts["b"]["node-gate"]
    assert isinstance(delete(pair), Waiting)
    assert "reset" not in pair.done


def test_a_node_waits_for_a_controller_that_does_not_answer(pair):
    del pair.facts["a"]
    assert isinstance(pair.delete_node(), Waiting)
    assert pair.done == []


@pytest.mark.parametrize("dead", ["", "a", "b", "ab"])
def test_a_destroy_waits_for_no_budget_and_no_dead_host(pair, dead):
    pair.facts = {name: facts for name, facts in pair.facts.items() if name not in dead}
    assert isinstance(pair.delete_claim(), Ready)
    assert "drain" not in pair.done
    assert ("reset" in pair.done) == ("b" not in dead)
    assert len(pair.warnings) == len(dead)


def test_a_host_that_joined_but_never_passed_its_gate_is_taken_out(pair):
    del pair.facts["b"]["node-gate"]
    assert isinstance(pair.delete_claim(), Ready)
    assert pair.done == ["drain", "member remove", "delete node", "reset", "rm -rf"]


@pytest.mark.parametrize("delete", [Pair.delete_node, Pair.delete_claim])
@pytest.mark.parametrize(
    "facts", [{"stack": "b2 shop/copy"}, {"stack": "released"}, {"stack": ""}, {"claim-gate": "x", "node-gate": "y"}]
)
def test_a_host_of_another_stack_or_gate_is_left_alone(pair, delete, facts):
    pair.facts["b"] |= facts
    assert isinstance(delete(pair), Ready)
    assert pair.done == []


def test_the_claim_on_a_dead_machine_spares_the_one_that_has_its_name(pair):
    del pair.facts["b"]
    pair.address_of_b = "10.0.0.9"
    assert isinstance(pair.delete_claim(), Ready)
    assert pair.done == []


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_gate_of_the_first_release_drains_only_where_the_cluster_lives_on(pair, is_upgraded):
    for name in "b" if is_upgraded else "ab":
        pair.facts[name] |= dict.fromkeys(["stack", "claim-gate", "node-gate"], "")
    assert isinstance(pair.outcome(partial(cleaning_up, NodeStep)), Ready)
    assert pair.done == [*["drain"] * is_upgraded, "member remove", "delete node", "reset"]


@pytest.mark.parametrize(
    ("noted", "has_old_claims", "verdict"),
    [
        ("a1 shop/renamed", False, Ready),
        ("released", False, Ready),
        ("", True, Ready),
        ("", False, Failed),
        ("b2 shop/prod", True, Failed),
    ],
)
def test_a_host_is_claimed_only_by_the_stack_that_set_it_up(pair, noted, has_old_claims, verdict):
    pair.facts["b"]["stack"] = noted
    outcome = pair.outcome(partial(polling, ClaimStep), stack=STACK | {"hasOldClaims": has_old_claims}, id="c")
    assert isinstance(outcome, verdict)
    assert bool(pair.done) == (verdict is Ready)
