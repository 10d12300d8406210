"""An endpoint that is internal, a virtual IP, or behind a proxy of the user's."""

from types import SimpleNamespace

import pytest
import yaml

from firstup.kubeadm import config
from firstup.kubeadm.steps.endpoint_name import require_name
from firstup.kubeadm.steps.remote import Host, StepError
from firstup.ssh.client import Result
from tests.kubeadm.test_order import DNS, cluster

HOSTS = {"controllers": {"hosts": {"a": {"address": "10.0.0.11", "public_address": "198.51.100.11"}}}}
MANUAL = {"backend": "manual", "zone": "example.com"}
VIP = ["10.0.0.100"]


def name_gates(graph):
    return {gate.name: gate.inputs["condition"] for gate in graph.all("Gate") if gate.inputs["kind"] == "name"}


@pytest.mark.parametrize(
    "endpoint",
    ["10.0.0.100", "k8s.corp.internal", "api.home.arpa", "kube", {"name": "k8s.example.com", "private": True}],
)
def test_what_public_dns_cannot_have_is_not_awaited_there(endpoint):
    graph = cluster(**HOSTS, endpoint=endpoint)
    assert name_gates(graph) == {}
    assert graph.waits("Gate:shop-api", "shop-a-node")


@pytest.mark.parametrize("endpoint", ["k8s.example.com", {"name": "k8s.corp.internal", "private": False}])
def test_any_other_name_is(endpoint):
    graph = cluster(**HOSTS, endpoint=endpoint)
    assert set(name_gates(graph)) == {"shop-name", "shop-resolver"}
    assert "leadsTo" not in graph["shop-a-node"].inputs["condition"]


@pytest.mark.parametrize("zone", [{}, {"dns": MANUAL}, {"dns": MANUAL, "private": True}])
def test_stated_addresses_are_what_every_gate_expects(zone):
    graph = cluster(**HOSTS, endpoint={"name": "k8s.example.com", "addresses": VIP, **zone})
    assert [(gate["values"], gate["private"]) for gate in name_gates(graph).values()] == [(VIP, "private" in zone)] * 2
    assert graph["shop-a-node"].inputs["condition"]["leadsTo"] == VIP


def test_a_record_of_ours_tells_the_hosts_what_to_expect():
    graph = cluster(**HOSTS, endpoint={"name": "k8s.example.com", "dns": MANUAL})
    assert graph["shop-a-node"].inputs["condition"]["leadsTo"] == ["198.51.100.11", "10.0.0.11"]
    assert cluster(endpoint=DNS)["shop-controller-0-node"].inputs["condition"]["leadsTo"] == ["api.elb.example.net"]


def test_a_proxy_may_have_a_port_of_its_own():
    graph = cluster(**HOSTS, endpoint="10.0.0.100:8443")
    assert graph.result["endpoint"] == "https://10.0.0.100:8443"
    condition = graph["shop-a-node"].inputs["condition"]
    init, whole, _ = yaml.safe_load_all(config.init_config(condition["settings"], condition["node"]))
    assert (whole["controlPlaneEndpoint"], init["localAPIEndpoint"]["bindPort"]) == ("10.0.0.100:8443", 6443)


def test_on_ec2_the_port_is_the_listeners():
    graph = cluster(endpoint={"port": 443, "internal": True})
    assert (graph["Listener:shop-api"].inputs["port"], graph["TargetGroup:shop-api"].inputs["port"]) == (443, 6443)
    assert {rule["fromPort"] for rule in graph["SecurityGroup:shop-balancer"].inputs["ingress"]} == {443}


@pytest.mark.parametrize(
    ("resolver", "hosts_file", "leads_to", "words"),
    [
        ({}, {}, [], "does not resolve on a"),
        ({"k8s.test": ["10.0.0.9"]}, {}, [], None),
        ({"k8s.test": ["10.0.0.9"]}, {}, VIP, "resolves to 10.0.0.9 on a, not to 10.0.0.100"),
        ({"k8s.test": ["10.0.0.9", *VIP]}, {}, VIP, None),
        ({}, {"k8s.test": ["127.0.0.1"]}, VIP, None),
        ({"k8s.test": ["10.0.0.9"], "elb.test": VIP}, {}, ["elb.test"], "not to 10.0.0.100"),
        ({"k8s.test": VIP, "elb.test": [*VIP, "10.0.1.100"]}, {}, ["elb.test"], None),
    ],
)
def test_a_host_waits_out_an_old_answer(resolver, hosts_file, leads_to, words):
    def getent(*command):
        found = (hosts_file if "--service=files" in command else resolver | hosts_file).get(command[-1], [])
        return Result(0 if found else 2, "".join(f"{address} STREAM k8s.test\n" for address in found), "")

    host = Host(SimpleNamespace(run=getent), {"name": "a", "address": "10.0.0.11"})
    if words is None:
        require_name(host, "k8s.test", leads_to)
    else:
        with pytest.raises(StepError, match=words):
            require_name(host, "k8s.test", leads_to)
