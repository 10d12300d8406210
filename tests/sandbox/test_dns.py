"""What the simulated name servers, and the recursion behind the resolver, say."""

import json

import pytest

from firstup_sandbox.core.journal import Journal
from firstup_sandbox.core.name_server import NameServer
from firstup_sandbox.core.zones import MANUAL, REGISTRY, RecordSet

ADDRESS = RecordSet(("192.0.2.1",))


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal"


@pytest.fixture
def names(journal):
    return NameServer(Journal([journal], lambda: 0), speed=60)


@pytest.fixture
def zone(names):
    return names.add_zone("Example.com.", negative_ttl=900, servers=MANUAL)


def enter(zone, name, kind, record, servers=MANUAL):
    zone.wanted[name, kind], serial = record, next(zone.serials)
    for server in servers:
        zone.views[server].take(serial, (name, kind), record)


def missed(journal):
    return [json.loads(line)["subject"] for line in journal.read_text().splitlines() if "nxdomain-served" in line]


def test_only_a_miss_that_reaches_the_cache_is_a_hazard(names, zone, journal):
    assert names.ask(REGISTRY[0], "api.example.com", "A").zone is zone
    assert names.ask(MANUAL[0], "api.example.com", "A").kind == "missing"
    assert names.resolve("elsewhere.example.org", "A").kind == "refused"
    assert missed(journal) == []
    assert names.resolve("api.example.com", "A").kind == "missing"
    assert missed(journal) == ["dns/api.example.com"]


def test_the_resolver_meets_the_server_that_lags(names, zone):
    enter(zone, "api.example.com", "A", ADDRESS, MANUAL[:2])
    assert names.ask(MANUAL[0], "api.example.com", "A").kind == "answer"
    assert names.resolve("api.example.com", "A").kind == "missing"


def test_a_cname_or_alias_to_a_missing_name_poisons_too(names, zone, journal):
    enter(zone, "www.example.com", "CNAME", RecordSet(("lb.example.com",)))
    enter(zone, "example.com", "ALIAS", RecordSet(("lb.example.com",), is_alias=True))
    assert [names.resolve(name, "A").kind for name in ("www.example.com", "example.com")] == ["missing", "empty"]
    assert missed(journal) == ["dns/www.example.com", "dns/example.com"]
    enter(zone, "lb.example.com", "A", ADDRESS)
    assert [names.resolve(name, "A").rows[-1][2] for name in ("www.example.com", "example.com")] == [ADDRESS] * 2


def test_a_wildcard_covers_only_names_that_do_not_exist(names, zone):
    enter(zone, "*.example.com", "A", ADDRESS)
    enter(zone, "a.b.example.com", "A", ADDRESS)
    kinds = [names.ask(MANUAL[0], f"{label}.example.com", "A").kind for label in ("x.y", "b", "c.b")]
    assert kinds == ["answer", "empty", "missing"]


def test_a_change_that_arrives_after_a_later_one_is_dropped(zone):
    view, key = zone.views[MANUAL[0]], ("api.example.com", "A")
    view.take(2, key, None)
    view.take(1, key, ADDRESS)
    assert key not in view.records
