"""The name gate and `DnsRecords` in the sandbox, where the system resolver is CoreDNS."""

import contextlib
import json
import re
import socket
from pathlib import Path

import pytest

from firstup._support.status import Failed, Ready
from firstup.dns.gates.name import NameCheck
from firstup.gates.base import GateRun
from firstup_sandbox.dns.operator_client import tell_operator
from tests.support.gates import polling
from tests.support.processes import eventually, shell
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

PROGRAM = Path(__file__).with_name("program.py")
NEW, SECOND, OLD = "192.0.2.1", "192.0.2.2", "192.0.2.99"
LAGGARD = "ns2.operator.invalid"


@contextlib.contextmanager
def gate(name, value=NEW, **given):
    """Gives a function that looks until the status has the words, and the gate's warnings."""
    warnings = []
    condition = {"name": name, "type": "A", "values": [value], "nameServers": [], "resolver": True, **given}
    with polling(NameCheck, GateRun(condition, {}, warn=warnings.append)) as check:
        yield lambda words: eventually(lambda: words in repr(status := check()) and status, words), warnings


def enter(name, value, ttl=60):
    tell_operator("set", name=name, kind="A", values=[value], ttl=ttl)


def hostile_dns():
    tell_operator("zone", name="example.com")

    # Someone else has looked too early. The miss lasts 900 s, which is 15 here.
    with gate("poisoned.example.com") as (until, warnings):
        tell_operator("fault", fault="stuck", servers=[])
        enter("poisoned.example.com", NEW)
        until("found no such name")
        with pytest.raises(socket.gaierror):
            socket.gethostbyname("poisoned.example.com")
        tell_operator("fault", fault="none", servers=[])
        until("stale answer")
        until("this machine resolves")
        assert re.search(r"stale answer \(no such name\) with \d+s left", warnings[0])
        assert socket.gethostbyname("poisoned.example.com") == NEW

    # An earlier cluster's record is in the zone, and in the cache for longer than this test runs.
    enter("stale.example.com", OLD, ttl=86400)
    with gate("stale.example.com", OLD) as (until, _):
        until("this machine resolves")
    with gate("stale.example.com") as (until, _):
        assert "earlier cluster" in until(f"wanted {NEW}, found {OLD}").cause
        enter("stale.example.com", NEW)
        assert re.search(rf"at most \d+s left: wanted {NEW}, found {OLD}", until("stale answer").seen)

    tell_operator("fault", fault="stuck", servers=[LAGGARD])
    enter("lagging.example.com", NEW)
    with gate("lagging.example.com") as (until, _):
        until(f"found no such name at {LAGGARD}'")
        tell_operator("fault", fault="none", servers=[LAGGARD])
        until("this machine resolves")

    tell_operator("fault", fault="silent", servers=[])
    with gate("lagging.example.com", cloudStatus="INSYNC") as (until, warnings):
        assert isinstance(until("this machine resolves"), Ready)
        assert "cannot be reached. Relying on the cloud's status: INSYNC" in warnings[0]
    with gate("unvouched.example.com") as (until, _):
        assert isinstance(until("cannot be reached"), Failed)


def test_a_poisoned_cache_a_stale_value_a_lagging_server_and_a_blocked_port(sandbox):
    run = sandbox.call(hostile_dns)
    assert run.status == 0, run.output
    assert {entry["subject"] for entry in run.journal if "hazard" in entry} == {"dns/poisoned.example.com"}


def three_backends():
    stack = Stack()
    with stack.in_background("up") as (up, log):

        def logged(words):
            eventually(lambda: words in log.read_text() or up.poll() is not None, words)
            assert up.poll() is None

        logged(f"Create this DNS record: api.example.net. 60 IN A {NEW}")
        shell("firstup", "sandbox", "dns", "set", "api.example.net", "A", OLD)
        logged(f"api.example.net: wanted {NEW}, found {OLD}")
        shell("firstup", "sandbox", "dns", "set", "api.example.net", "A", NEW)
        assert up.wait() == 0
    assert "the zone inner.example is private. Relying on the cloud's status" in log.read_text()
    found = json.loads(stack.pulumi("stack", "output", "--json"))
    assert found["route53-api"] == found["scaleway-api"] == [NEW, SECOND]
    assert found["route53-@"] == found["scaleway-www"] != []
    assert found["manual-api"] == [NEW]

    assert "Create this" not in stack.up("--refresh", "--expect-no-changes")
    stack.configure("test:addresses", [NEW])
    stack.up()
    assert f"delete Record scaleway-api-{SECOND}" in stack.changes()
    assert json.loads(stack.pulumi("stack", "output", "route53-api", "--json")) == [NEW]

    shell("firstup", "sandbox", "dns", "fault", "silent")
    stack.configure("test:addresses", [NEW, OLD])
    blocked = stack.up()
    for backend in ("Route 53 reports the change INSYNC", "Scaleway lists the record"):
        assert f"cannot be reached. Relying on the cloud's status: {backend}" in blocked
    assert json.loads(stack.pulumi("stack", "output", "scaleway-api", "--json")) == [NEW, OLD]
    assert f"Delete it, unless another does: api.example.net. A {NEW}" in stack.destroy()


def test_records_are_served_before_they_are_used_and_manual_ones_may_come_late_and_wrong(sandbox):
    sandbox.project(PROGRAM, config={"test:gated": True, "test:addresses": [NEW, SECOND]})
    run = sandbox.call(three_backends, seed=1)
    assert (run.status, run.hazards) == (0, []), run.output

    events = [(entry["subject"].partition("-")[0], entry["event"]) for entry in run.journal]
    assert events.index(("elb/api", "active")) < events.index(("dns/api", "published"))
    arrivals = [entry for entry in run.journal if (entry["subject"], entry["event"]) == ("dns/example.com", "reached")]
    assert len({entry["server"] for entry in arrivals[:4]}) == 4
    assert arrivals[0]["cloud_t"] < arrivals[3]["cloud_t"]


def test_without_the_gate_a_record_is_used_too_early(sandbox):
    sandbox.project(PROGRAM, config={"test:addresses": [NEW]})
    run = sandbox.shell("pulumi stack init dev; pulumi up --yes --skip-preview", speed=1)
    assert run.status != 0
    assert set(run.hazards) == {"nxdomain-served"}
