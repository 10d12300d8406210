"""A CNAME is judged by itself, and its target only where this machine is about to connect to it."""

import pytest

from firstup import Ready, Waiting
from tests.dns.servers import API, NEW, OLD

TARGET = "edge.cdn.test"


def test_the_record_is_enough_whatever_its_target_has(tree, gate):
    look = gate(type="CNAME", values=[TARGET])
    tree.publish(API, "CNAME", TARGET)
    tree.shop[1].records[API, "CNAME"] = ["old.cdn.test"]
    assert look().seen.endswith("found CNAME old.cdn.test at ns2.host.test")
    tree.publish(API, "CNAME", TARGET)
    assert isinstance(look(), Ready)
    assert not any(server.asked for server in tree.cdn)


@pytest.mark.parametrize("target", ["validation", "text only", "unreachable", "private"])
def test_a_resolver_is_asked_only_for_the_record_if_its_target_will_show_no_address(tree, gate, target):
    name = "mail._domainkey.shop.test" if target == "validation" else API
    place = {"zone": "shop.test", "nameServers": ["ns1.host.test"], "private": True} if target == "private" else {}
    if target == "text only":
        tree.publish(TARGET, "TXT", '"proof"')
    for server in tree.cdn if target == "unreachable" else []:
        server.mode = "cache"
    tree.publish(name, "CNAME", TARGET)
    tree.resolver.records[name, "CNAME"] = ["old.cdn.test"]
    look = gate(name=name, type="CNAME", values=[TARGET], resolver=True, **place)
    assert "stale answer" in look().seen
    tree.resolver.records[name, "CNAME"] = [TARGET]
    assert isinstance(look(), Ready)
    assert {kind for asked, kind, _ in tree.resolver.asked if asked == name} == {"CNAME"}


def test_the_servers_of_a_cdn_may_each_give_another_next_hop(tree, gate):
    tree.publish(API, "CNAME", TARGET)
    for server, region in zip(tree.cdn, ("east.cdn.test", "west.cdn.test"), strict=True):
        server.records[TARGET, "CNAME"] = [region]
        tree.publish(region, "A", NEW)
    assert isinstance(gate(values=[])(), Ready)
    assert isinstance(gate(name=TARGET, values=[])(), Ready)


def test_a_server_that_still_has_a_cname_in_place_of_the_addresses_lags(tree, gate):
    tree.publish(API, "A", NEW)
    tree.publish(TARGET, "A", NEW)
    tree.shop[0].records = {(API, "CNAME"): [TARGET]}
    assert gate()().seen.endswith("at ns1.host.test")


def test_a_record_that_cloudflare_proxies_gets_advice(tree, gate):
    tree.publish(API, "A", OLD)
    tree.resolver.records["ada.ns.cloudflare.com", "A"] = [tree.shop[0].address]
    status = gate(type="CNAME", values=[TARGET], zone="shop.test", nameServers=["ada.ns.cloudflare.com"])()
    assert isinstance(status, Waiting)
    assert "`proxied: true`" in status.advice
