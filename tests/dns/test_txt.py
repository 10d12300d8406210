"""TXT records: how people write them, what each back end is sent, and what the gate accepts."""

import dns.rdata
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstup import Ready, Waiting
from firstup.dns import txt
from tests.dns.servers import API
from tests.dns.test_records import records
from tests.support.processes import shell
from tests.support.stack import Stack

KEY = "v=DKIM1; p=" + "Ab+/" * 100
AWKWARD = 'say "é" \\ 100'


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("v=spf1 -all\n", "v=spf1 -all"),
        ('"v=DMARC1; p=none"', "v=DMARC1; p=none"),
        ('( "one; "\n\t"two" )  ; a comment', "one; two"),
        (f'"{KEY}"', KEY),
        (f'{KEY[:200]}""{KEY[200:]}', KEY),
        (AWKWARD, AWKWARD),
        (r'"say \"\195\169\" \\ 100"', AWKWARD),
        ('empty=""; next', 'empty=""; next'),
    ],
)
def test_a_value_is_read_as_people_write_it(written, meant):
    assert txt.content_of(written) == meant.encode()


@pytest.mark.parametrize("written", ['"open', '"one" two', r'"\999"', '"one"))', "x" * 70_000], ids=range(5))
def test_a_malformed_value_is_refused(written):
    with pytest.raises(ValueError, match=r"quoted strings|longer than"):
        txt.canonical(written)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.binary(max_size=40), st.integers(1, 30))
def test_the_one_spelling_is_a_zone_files_and_is_read_back_unchanged(part, times):
    spelt = txt.quoted(part * times)
    assert b"".join(dns.rdata.from_text("IN", "TXT", spelt).strings) == part * times
    assert txt.canonical(spelt) == spelt


def test_the_gate_joins_strings_and_lets_other_values_be(tree, gate):
    look, anything = gate(type="TXT", values=[txt.canonical(KEY)]), gate(type="TXT", values=[])
    assert anything().seen == f"{API}: wanted a TXT record, found no such name"
    tree.publish(API, "TXT", '"someone else"', txt.canonical(KEY.lower()))
    assert isinstance(status := look(), Waiting)
    assert len(status.seen) < len(KEY)
    tree.publish(API, "TXT", '"someone else"', f'"{KEY[:200]}" "{KEY[200:]}"')
    assert isinstance(look(), Ready)
    assert isinstance(anything(), Ready)
    assert not tree.cache_heard_of("shop")


def test_each_back_end_gets_its_own_spelling():
    described = {"mail": {"type": "txt", "values": [KEY, AWKWARD, f'"{KEY}"']}}
    split = f'{KEY[:255]}" "{KEY[255:]}'
    assert records("route53", described)["Record:dns-mail"].inputs["records"] == [split, r"say \"\303\251\" \\ 100"]
    assert records("manual", described)["Gate:dns-mail"].inputs["condition"]["manualRecords"] == [
        f'mail.example.com. 60 IN TXT "{split}"',
        r'mail.example.com. 60 IN TXT "say \"\195\169\" \\ 100"',
    ]
    graph = records("scaleway", described)
    assert (len([urn for urn in graph.resources if urn.endswith("-text")]), graph.all("Record")) == (2, [])


PROGRAM = """
import pulumi, firstup
first, *others = pulumi.Config().require_object("values")
records = {"@": {"type": "TXT", "values": [pulumi.Output.secret(first), *others]}}
for backend, zone in (("route53", "example.com"), ("scaleway", "example.org")):
    firstup.DnsRecords(backend, backend=backend, zone=zone, records=records, timeout="30s")
"""


def edit_texts():
    from scaleway import Client
    from scaleway.domain.v2beta1 import DomainV2Beta1API

    def listed():
        api = DomainV2Beta1API(Client.from_config_file_and_env())
        return sorted(
            txt.content_of(one.data).decode() for one in api.list_dns_zone_records_all(dns_zone="example.org", name="")
        )

    stack = Stack()
    for values in (["token-11", KEY, AWKWARD, "proof-11"], ["token-1", KEY, "PROOF-1"]):
        stack.configure("test:values", values)
        assert "cannot be verified" not in stack.up()
        assert listed() == sorted(values)
    shell("firstup", "wait", "name", "example.com", "--type", "TXT", "--value", KEY, "--timeout", "10s")
    stack.destroy()
    assert listed() == []


@pytest.mark.engine
def test_long_and_quoted_values_are_served_edited_and_removed_on_both_clouds(sandbox):
    sandbox.project(PROGRAM)
    run = sandbox.call(edit_texts, speed=600)
    assert (run.status, run.hazards) == (0, []), run.output
