"""The name gate's probe, look by look, against servers on loopback."""

import pytest

from firstup._support.status import Failed, Ready, Waiting
from tests.dns.servers import API, IN_SYNC, NEW, OLD


def test_the_cache_hears_of_the_name_only_once_it_is_served(tree, gate):
    look = gate(resolver=True)
    assert look().seen == f"{API}: wanted {NEW}, found no such name"
    assert not tree.cache_heard_of("shop")

    tree.publish(API, "A", NEW)
    tree.resolver.records[API, "A"] = [NEW]
    assert look() == Ready(f"this machine resolves {API} to {NEW}")


def test_the_resolver_is_left_alone_unless_this_machine_uses_the_name(tree, gate):
    tree.publish(API, "A", NEW)
    assert gate()() == Ready(f"3 name servers of shop.test serve {API}")
    assert not tree.cache_heard_of("shop")


@pytest.mark.parametrize("served", [[OLD], [NEW], [NEW, "192.0.2.2", OLD]])
def test_other_missing_or_surplus_values_do_not_pass(tree, gate, served):
    tree.publish(API, "A", *served)
    status = gate(values=[NEW, "192.0.2.2"])()
    assert status.seen == f"{API}: wanted {NEW}, 192.0.2.2, found {', '.join(served)}"
    assert "earlier cluster" in status.cause


def test_a_value_that_pulumi_deletes_after_the_gate_may_linger(tree, gate):
    tree.publish(API, "A", NEW, OLD)
    before = {"name": API, "values": [NEW, OLD]}
    assert isinstance(gate(before, oldValuesLinger=True)(), Ready)
    assert isinstance(gate(before)(), Waiting)
    assert isinstance(gate(before, oldValuesLinger=True, values=["192.0.2.2"])(), Waiting)


@pytest.mark.slow
def test_a_lagging_server_is_named_and_a_lost_packet_does_not_excuse_it(tree, gate):
    tree.publish(API, "A", NEW)
    tree.shop[2].records, tree.shop[2].drops = {}, 1
    status = gate()()
    assert status.seen.endswith("found no such name at ns3.host.test")
    assert "1 of the 3" in status.cause


@pytest.mark.parametrize("mode", ["lame", "silent"])
@pytest.mark.slow
def test_a_lame_or_dead_server_is_left_out_with_a_warning(tree, gate, warnings, mode):
    tree.publish(API, "A", NEW)
    tree.shop[0].mode = mode
    assert gate()() == Ready(f"2 name servers of shop.test serve {API}")
    assert warnings == ["Left out ns1.host.test, which gave no answer for shop.test."]


def test_a_zone_that_none_of_its_servers_has_is_waited_for_whatever_the_cloud_says(tree, gate):
    for server in tree.shop:
        server.mode = "lame"
    assert gate(cloudStatus=IN_SYNC)().seen == "no name server answers for shop.test"


@pytest.mark.parametrize("mode", ["tcp-only", "no-edns"])
@pytest.mark.slow
def test_an_awkward_server_still_counts(tree, gate, mode):
    tree.publish(API, "A", NEW)
    tree.shop[0].mode, tree.shop[0].records = mode, {(API, "A"): [OLD]}
    assert gate()().seen.endswith(f"found {OLD} at ns1.host.test")


def test_a_truncated_answer_is_fetched_over_tcp(tree, gate):
    many = [f"192.0.2.{number}" for number in range(1, 90)]
    tree.publish(API, "A", *many)
    assert isinstance(gate(values=many)(), Ready)
    assert (API, "A", True) in tree.shop[0].asked


@pytest.mark.slow
def test_a_server_that_only_ipv6_would_reach_is_left_out(tree, gate):
    tree.publish(API, "AAAA", "2001:DB8:0::1")
    del tree.resolver.records["ns1.host.test", "A"]
    tree.resolver.records |= {(host, "AAAA"): ["::1"] for host in ("ns1.host.test", "ns2.host.test")}
    assert gate(type="AAAA", values=["2001:db8::1"])() == Ready(f"2 name servers of shop.test serve {API}")


def test_a_wildcard_does_not_pass_for_the_record(tree, gate):
    tree.publish("*.shop.test", "A", OLD)
    exact, anything = gate(), gate(values=[])
    assert "wildcard" in exact().cause
    assert anything().seen == f"only a wildcard answers for {API}"

    tree.publish(API, "A", NEW)
    assert isinstance(exact(), Ready)
    assert isinstance(anything(), Ready)
    assert isinstance(gate(name="*.shop.test", values=[OLD])(), Ready)


def test_a_cname_that_this_machine_uses_is_followed_into_another_zone_without_the_cache(tree, gate):
    look = gate(type="CNAME", values=["lb.cdn.test"], resolver=True)
    tree.publish(API, "CNAME", "old.cdn.test")
    tree.publish("old.cdn.test", "A", OLD)
    assert look().seen == f"{API}: wanted CNAME lb.cdn.test, found CNAME old.cdn.test"
    tree.publish(API, "CNAME", "lb.cdn.test")
    assert look().seen == f"{API} -> lb.cdn.test: wanted an address, found no such name"
    tree.cdn[0].records["lb.cdn.test", "AAAA"] = ["2001:db8::1"]
    assert look().seen.endswith("at ns5.host.test")
    assert not tree.cache_heard_of("shop")
    tree.publish("lb.cdn.test", "AAAA", "2001:db8::1")
    tree.resolver.records |= {(API, "CNAME"): ["lb.cdn.test"], ("lb.cdn.test", "AAAA"): ["2001:db8::1"]}
    assert isinstance(look(), Ready)


def test_a_loop_of_cnames_is_named(tree, gate):
    tree.publish(API, "CNAME", "lb.cdn.test")
    tree.publish("lb.cdn.test", "CNAME", API)
    assert gate()().seen.endswith(f"never reach an address: {API} -> lb.cdn.test")


def test_an_alias_waits_for_its_target_and_must_give_one_of_its_addresses(tree, gate):
    look = gate(values=[], aliasOf="lb.cdn.test")
    tree.publish(API, "A", OLD)
    assert look().seen.startswith(f"the target of {API}, lb.cdn.test: wanted an address")
    tree.publish("lb.cdn.test", "A", NEW, "192.0.2.2")
    assert look().seen == f"{API}: wanted one of {NEW}, 192.0.2.2, found {OLD}"
    tree.publish(API, "A", NEW)
    assert isinstance(look(), Ready)


@pytest.mark.parametrize(("cached", "found"), [({}, "no such name"), ({(API, "A"): [OLD]}, OLD)])
def test_a_stale_answer_in_the_resolver_is_reported_with_the_seconds_left(tree, gate, warnings, cached, found):
    tree.publish(API, "A", NEW)
    tree.resolver.records |= cached
    tree.resolver.ttl = 754
    assert gate(resolver=True)().seen.endswith(f"at most 780s left: wanted {NEW}, found {found}")
    assert f"({found}) with 754s left" in warnings[0]


def test_the_resolver_must_give_the_new_cname_and_not_just_an_address(tree, gate):
    tree.publish(API, "CNAME", "lb.cdn.test")
    tree.publish("lb.cdn.test", "A", NEW)
    tree.resolver.records |= {(API, "CNAME"): ["old.cdn.test"], ("old.cdn.test", "A"): [OLD]}
    look = gate(type="CNAME", values=["lb.cdn.test"], resolver=True)
    assert look().seen.endswith(f"found CNAME old.cdn.test ({OLD})")
    tree.resolver.records |= {(API, "CNAME"): ["lb.cdn.test"], ("lb.cdn.test", "A"): [NEW]}
    assert isinstance(look(), Ready)


def test_a_zone_that_is_not_delegated_yet_is_not_looked_up(tree, gate):
    tree.publish(API, "A", NEW)
    del tree.top.children["shop.test"]
    stated = {"zone": "shop.test", "nameServers": [server.host for server in tree.shop]}
    assert "parent zone" in gate(**stated, resolver=True)().cause
    assert not tree.cache_heard_of("shop")
    assert isinstance(gate(**stated, private=True)(), Ready)


def test_an_internal_zone_is_found_through_the_resolver(tree, gate):
    tree.publish(API, "A", NEW)
    del tree.top.children["shop.test"]
    tree.resolver.records["shop.test", "NS"] = [f"{server.host}." for server in tree.shop]
    assert isinstance(gate(zone="shop.test", private=True)(), Ready)
    assert not tree.cache_heard_of(API)


def test_a_clouds_private_zone_goes_by_its_status(tree, gate, warnings):
    assert gate(zone="shop.test", private=True, cloudStatus=IN_SYNC)() == Ready(IN_SYNC)
    assert "the zone shop.test is private. Relying on the cloud's status" in warnings[0]
    assert not tree.resolver.asked


def test_where_a_cache_intercepts_port_53_only_a_cloud_or_the_user_can_vouch(tree, gate, warnings):
    for server in tree.authorities:
        server.mode = "cache"
    assert gate(cloudStatus=IN_SYNC)() == Ready(IN_SYNC)
    assert "cannot be reached" in warnings[0]
    refused = gate()()
    assert isinstance(refused, Failed)
    assert "poll_resolver" in refused.advice
    assert not tree.cache_heard_of("shop")

    polling = gate(pollResolver=True)
    assert isinstance(polling(), Waiting)
    tree.resolver.records[API, "A"] = [NEW]
    assert isinstance(polling(), Ready)


def test_manual_records_are_asked_for_once_and_only_while_they_are_missing(tree, gate, warnings):
    line = f"{API}. 60 IN A {NEW}"
    look = gate(manualRecords=[line])
    look(), look()
    tree.publish(API, "A", NEW)
    assert isinstance(gate(manualRecords=[line])(), Ready)
    assert warnings == [f"Create this DNS record: {line}"]
