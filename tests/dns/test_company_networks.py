"""The gates behind a firewall that refuses port 53, and behind a proxy with no outside DNS."""

import pytest
from werkzeug import Response

from firstup import Failed, Ready, Waiting
from firstup.cli.doctor.names import check_reach
from firstup.dns.gates import http
from firstup.gates.base import GateRun
from tests.dns.servers import API, IN_SYNC, NEW
from tests.support.gates import polling
from tests.support.http_stub import serving

STATED = {"zone": "shop.test", "nameServers": ["ns1.host.test", "ns2.host.test"]}


def refuse(servers):
    for server in servers:
        server.mode = "lame"


@pytest.mark.parametrize("place", [{}, STATED])
def test_a_refused_port_is_like_a_dropped_one(tree, gate, warnings, place):
    refuse(tree.authorities)
    assert gate(**place, cloudStatus=IN_SYNC)() == Ready(IN_SYNC)
    assert "cannot be reached" in warnings[0]
    assert isinstance(gate(**place)(), Failed)
    assert not tree.cache_heard_of("shop")
    tree.resolver.records[API, "A"] = [NEW]
    assert isinstance(gate(**place, pollResolver=True)(), Ready)


def test_the_doctor_only_warns_of_a_refused_port(tree):
    refuse(tree.authorities)
    assert [finding.level for finding in check_reach(tree.network(), "shop.test")] == ["warning"]


def test_stated_servers_that_refuse_are_no_firewall_while_the_top_level_domain_answers(tree, gate):
    refuse(tree.shop)
    assert gate(**STATED, cloudStatus=IN_SYNC)().seen == "no name server answers for shop.test"


def test_servers_that_have_answered_are_not_given_up_for_one_refusal(tree, gate):
    look = gate(**STATED, private=True)
    assert isinstance(look(), Waiting)
    refuse(tree.shop)
    assert isinstance(look(), Waiting)


def test_a_private_zone_whose_servers_are_placeholders_is_polled(tree, gate):
    refuse(tree.shop)
    tree.resolver.records["shop.test", "NS"] = ["ns1.host.test."]
    look = gate(zone="shop.test", private=True, pollResolver=True)
    assert isinstance(look(), Waiting)
    tree.resolver.records[API, "A"] = [NEW]
    assert isinstance(look(), Ready)


@pytest.mark.parametrize("resolver", ["refuses", "denies", "has its own root"])
def test_a_name_is_left_to_the_proxy_where_the_resolver_knows_no_outside_name(tree, gate, monkeypatch, resolver):
    del tree.resolver.records["test", "NS"]
    if resolver == "refuses":
        refuse([tree.resolver])
    if resolver == "has its own root":
        tree.resolver.records[".", "NS"], tree.top.children = ["ns.nic.test."], {}
    look = gate(values=[], resolver=True, cloudStatus=IN_SYNC)
    assert isinstance(look(), Waiting)
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:3128")
    assert look() == Ready(f"the HTTPS proxy looks {API} up for this machine")
    assert isinstance(gate(pollResolver=True)(), Waiting)
    monkeypatch.setenv("NO_PROXY", ".shop.test")
    assert isinstance(look(), Waiting)


def test_a_proxy_does_not_excuse_a_stale_answer_in_a_resolver_that_works(tree, gate, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:3128")
    tree.publish(API, "A", NEW)
    assert "stale answer" in gate(resolver=True)().seen


@pytest.mark.parametrize(
    ("network", "passes"),
    [("refused", True), ("no outside DNS", True), ("wrong delegation", False), ("only text", False), ("open", False)],
)
def test_the_http_gate_asks_the_proxy_unless_it_sees_that_the_name_is_missing(tree, monkeypatch, network, passes):
    refuse(
        {"refused": tree.authorities, "no outside DNS": [tree.resolver], "wrong delegation": tree.shop}.get(network, [])
    )
    if network == "only text":
        tree.publish(API, "TXT", '"owner=shop"')
    monkeypatch.setattr(http, "Network", tree.network)
    asked, warnings = [], []
    run = GateRun({"url": f"http://{API}/"}, {}, warn=warnings.append)
    with serving(lambda request: asked.append(request.host) or Response()) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        with polling(http.HttpCheck, run) as poll:
            assert isinstance([poll() for _ in range(3)][-1], Ready if passes else Waiting)
    assert set(asked) == ({API} if passes else set())
    assert ["The proxy may cache a miss" in warning for warning in warnings] == [True] * passes
    assert not tree.cache_heard_of("shop")
