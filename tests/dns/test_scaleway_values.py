"""Addresses that start with one another, which Scaleway's provider confuses."""

import pytest

from tests.support.stack import Stack

pytestmark = pytest.mark.engine

PROGRAM = """
import pulumi, firstup
config = pulumi.Config()
values, ttl = config.require_object("values"), config.require_int("ttl")
records = {
    "plain": {"values": values, "ttl": ttl},
    "late": {"values": [pulumi.Output.secret(value) for value in values], "ttl": ttl},
}
firstup.DnsRecords("names", backend="scaleway", zone="example.com", records=records)
"""


def listed(name):
    from scaleway import Client
    from scaleway.domain.v2beta1 import DomainV2Beta1API

    api = DomainV2Beta1API(Client.from_config_file_and_env())
    return sorted((one.data, one.ttl) for one in api.list_dns_zone_records_all(dns_zone="example.com", name=name))


def edit_addresses():
    stack = Stack()
    for ends, ttl in (("111 11", 60), ("111 11 1", 60), ("111 1", 120), ("111", 120)):
        values = [f"192.0.2.{end}" for end in ends.split()]
        stack.configure("test:values", values)
        stack.configure("test:ttl", ttl)
        if ends == "111 11 1":
            said = stack.preview()
            assert "names-plain-192.0.2.1-record" in said
            assert "to delete" not in said
        stack.up()
        assert listed("plain") == listed("late") == sorted((value, ttl) for value in values)
    stack.destroy()
    assert listed("plain") == listed("late") == []


def test_the_zone_holds_exactly_the_addresses_of_each_edit(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(edit_addresses, speed=600)
    assert run.status == 0, run.output
