"""Every edit of a kubeadm cluster is applied or refused."""

import copy
import functools
import json

import pytest
from pulumi.output import UNKNOWN

from firstup._support.status import Failed
from firstup.errors import GateError
from firstup.gates.base import GateRun
from firstup.gates.edits import edits
from firstup.kubeadm import config, fixed_keys
from firstup.kubeadm.gates.instances import InstancesGuard
from firstup.kubeadm.gates.quorum import QuorumGuard
from firstup.kubeadm.steps import turns
from firstup.kubeadm.steps.host_state import HostState
from firstup.kubeadm.steps.reconfigure import stale_parts
from firstup.kubeadm.steps.remote import StepError
from tests.kubeadm.test_order import OWN, cluster

FLAGS = {"extraArgs": [{"name": "v", "value": "3"}]}
REGISTRATION = {"nodeRegistration": {"kubeletExtraArgs": FLAGS["extraArgs"]}}
POOLS = {"controllers": ["10.0.0.11"], "node_pools": {"web": ["10.0.0.21"]}}


@functools.cache
def _registered(fields):
    return {gate.name: gate.inputs["condition"] for gate in cluster(**json.loads(fields)).all("Gate")}


def conditions(**fields):
    return copy.deepcopy(_registered(json.dumps(fields)))


@pytest.fixture(scope="module")
def plain():
    return conditions(**OWN | POOLS)


@pytest.mark.parametrize(
    ("edit", "on_controller", "on_worker"),
    [
        ({"image_repository": "mirror.example.com/k8s"}, ["control-plane", "etcd"], []),
        ({"containerd_version": "2.1.4"}, ["containerd"], ["containerd"]),
        ({"patches": {"kubelet": {"maxPods": 60}}}, ["kubelet"], ["kubelet"]),
        ({"patches": {"init": REGISTRATION}}, ["kubelet"], []),
        ({"patches": {"join": REGISTRATION}}, [], ["kubelet"]),
        ({"patches": {"cluster": {"apiServer": {"certSANs": ["a.test"]}}}}, ["certificate", "control-plane"], []),
        ({"patches": {"kube_scheduler": {"spec": {"priority": 1}}}}, ["control-plane"], []),
        ({"patches": {"join": {"timeouts": {"discovery": "1m"}}}}, [], []),
    ],
)
def test_setting_and_removing_a_key_reaches_the_parts_that_read_it(plain, edit, on_controller, on_worker):
    edited = conditions(**OWN | POOLS | edit)
    for name, parts in (("shop-host-10-0-0-11-node", on_controller), ("shop-host-10-0-0-21-node", on_worker)):
        for old, new in ((plain[name], edited[name]), (edited[name], plain[name])):
            noted = config.digests(old["settings"], old["node"], "init" if old["isFirst"] else "join")
            state = HostState.parse(f"applied={config.as_line(noted)}")
            assert stale_parts(GateRun(new, {}, previous=new), state) == parts
            assert stale_parts(GateRun(new, {}, previous=old), HostState()) == parts, "on a host that 0.1.0 set up"


def test_an_undone_edit_makes_the_nodes_look_again():
    stored = []
    for settings in ("a", "a", "b", "a"):
        asked = {"stack": {"name": f"shop/{settings}"}, "settings": settings}
        stored.append(QuorumGuard.to_store(GateRun(asked, {}, previous=stored[-1] if stored else None)))
    assert [one["revision"] for one in stored] == [1, 1, 2, 3]
    assert len({one["stack"]["id"] for one in stored}) == 1
    assert stored[2]["stack"]["name"] == "shop/b"


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        ({"pod_cidr": "10.8.0.0/16"}, "pod_cidr"),
        ({"service_cidr": "10.9.0.0/16"}, "service_cidr"),
        ({"endpoint": "other.example.com"}, "endpoint.name"),
        ({"endpoint": "k8s.example.com:8443"}, "endpoint.port"),
        ({"patches": {"cluster": {"networking": {"dnsDomain": "a.test"}}}}, "patches.cluster.networking.dnsDomain"),
        ({"patches": {"cluster": {"etcd": {"external": {"endpoints": []}}}}}, "patches.cluster.etcd.external"),
    ],
)
def test_a_key_that_kubeadm_reads_once_is_refused_with_no_opt_in(plain, edit, path):
    edited = conditions(**OWN | POOLS | edit)
    for old, new in ((plain, edited), (edited, plain)):
        made = edits(*(side["shop-control-plane-guard"]["keys"] for side in (old, new)))
        assert [(one.path, one.is_ignored) for one in made] == [(path, True)]
        assert f"`{path}`" in fixed_keys.refusal(*(side["shop-host-10-0-0-11-node"] for side in (old, new)))


def test_what_would_replace_the_balancer_is_guarded():
    sides = conditions(node_pools={"web": 2}), conditions(endpoint={"internal": True})
    (edit,) = edits(*(side["shop-control-plane-guard"]["keys"] for side in sides))
    assert (edit.path, edit.is_allowed) == ("endpoint.internal", False)


def edited_instances(before, after, *, replaced=()):
    """The check of the instances' gate, where those that are not `replaced` stay what `before` made them."""
    old, new = (conditions(**{"node_pools": {"web": 2}} | side)["shop-instances"] for side in (before, after))
    for name, one in new["instances"].items():
        if name in replaced:
            one["id"] = UNKNOWN
        elif was := old["instances"].get(name):
            made = {"ami": "ami-stock", "instance_profile": "nodes"}
            for path, key in one["keys"].items():
                key["has"] = was["keys"][path]["has"] if path in was["keys"] else made[path.rpartition(".")[2]]
    warnings = []
    InstancesGuard.to_store(GateRun(new, {}, warn=warnings.append, previous=InstancesGuard.to_store(GateRun(old, {}))))
    return warnings


@pytest.mark.parametrize(
    ("before", "after", "path"),
    [
        ({}, {"ec2": {"ami": "ami-1"}}, "ec2.ami"),
        ({"ec2": {"ami": "ami-1"}}, {}, "ec2.ami"),
        ({}, {"node_pools": {"web": {"ami": "ami-1"}}}, "node_pools.web.ami"),
        ({}, {"ec2": {"architecture": "arm64"}}, "ec2.architecture"),
        ({}, {"node_pools": {"web": {"instance_type": "c7i.large", "size": 3}}}, "node_pools.web.instance_type"),
        ({"controllers": {"instance_type": "c7i.large"}}, {}, "controllers.instance_type"),
        ({"ec2": {"bastion": {"instance_type": "t3.small"}}}, {}, "ec2.bastion.instance_type"),
        ({"ec2": {"instance_profile": "nodes"}}, {}, "ec2.instance_profile"),
    ],
)
def test_an_edit_that_reaches_no_running_instance_is_refused(before, after, path):
    with pytest.raises(GateError, match=rf"(?s)`{path}` reaches only new instances.*--replace 'urn:"):
        edited_instances(before, after)


def test_it_passes_while_instances_are_replaced_and_names_the_rest():
    larger = {"node_pools": {"web": {"instance_type": "c7i.large"}}}
    (rest,) = edited_instances({}, larger, replaced=["web-0"])
    assert "does not match web-1, made with m6i.large" in rest
    assert edited_instances({}, larger, replaced=["web-0", "web-1"]) == []
    assert edited_instances({}, {"ec2": {"ami": "ami-stock"}}) == []
    assert edited_instances({}, {"controllers": {"size": 3, "instance_type": "c7i.large"}})


def test_a_nodes_deadline_starts_again_whenever_the_queue_moves():
    assert list(turns.take("moves", "a")) == []
    second, third = turns.take("moves", "b"), turns.take("moves", "c")
    assert not next(second).restarts_deadline
    assert not next(third).restarts_deadline
    assert list(turns.take("moves", "a")) == [], "a step that starts again keeps its turn"
    turns.end("moves", "a", has_passed=True)
    assert [status.restarts_deadline for status in second] == [True]
    assert [next(third).restarts_deadline for _ in range(2)] == [True, False]


def test_no_node_gets_a_turn_after_one_has_failed():
    list(turns.take("fails", "a"))
    turns.end("fails", "a", has_passed=False)
    with pytest.raises(StepError) as raised:
        next(turns.take("fails", "b"))
    assert isinstance(raised.value.status, Failed)
