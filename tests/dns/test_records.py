"""What `DnsRecords` and the two gates register, and what they refuse."""

import subprocess
import sys

import pulumi
import pulumi_aws as aws
import pytest

import firstup
from firstup.gates.base import GateRun
from firstup.scaleway.gates.values import ValuesGuard
from tests.support.mocked import Graph, register
from tests.support.mocked_scaleway import Clouds

TWO = ["192.0.2.2", "192.0.2.1"]
BALANCER = {"name": "LB.elb.test.", "zone_id": "ZLB"}


def records(backend, described, graph=None, **fields):
    fields = {"zone": "Example.COM.", **fields}
    return register(
        lambda: firstup.DnsRecords("dns", backend=backend, records=described, **fields).names,
        cloud=Clouds(),
        graph=graph,
    )


@pytest.mark.parametrize("backend", ["route53", "scaleway", "manual"])
def test_every_backend_reads_names_and_values_as_people_write_them(backend):
    graph = records(
        backend,
        {
            "API.example.com.": [*TWO, TWO[0]],
            "@": {"type": "aaaa", "values": "2001:DB8:0::1"},
            "*.apps": {"type": "CNAME", "values": "LB.elb.test."},
            "other": {"name": "bücher", "alias": BALANCER},
        },
    )
    assert list(graph.result.values()) == [
        *("api.example.com", "example.com", "*.apps.example.com", "xn--bcher-kva.example.com")
    ]
    conditions = [graph[f"Gate:dns-{key}"].inputs["condition"] for key in graph.result]
    assert [one["values"] for one in conditions] == [sorted(TWO), ["2001:db8::1"], ["lb.elb.test"], []]
    assert conditions[3]["aliasOf"] == "lb.elb.test"


def test_route_53_gates_follow_their_own_record_and_know_the_zones_servers():
    graph = records("Route-53", {"api": TWO, "@": {"alias": BALANCER}, "www": {"alias": "api.example.com"}})
    assert graph.waits("Gate:dns-api", "Record:dns-api")
    assert not graph.waits("Gate:dns-api", "Record:dns-www")
    assert graph["Gate:dns-api"].inputs["condition"]["nameServers"] == ["ns1.test", "ns2.test"]
    assert "ttl" not in graph["Record:dns-@"].inputs
    assert [graph[f"Record:dns-{key}"].inputs["aliases"][0]["zoneId"] for key in ("@", "www")] == ["ZLB", "Z1"]


def test_an_alias_needs_no_zone_id_within_a_zone_whose_name_is_an_output():
    def program(target):
        zone = pulumi.Output.from_input("example.com")
        return firstup.DnsRecords("dns", backend="route53", zone=zone, records={"www": {"alias": target}}).names

    graph = register(lambda: program("api.example.com"), cloud=Clouds())
    assert graph["Record:dns-www"].inputs["aliases"][0]["zoneId"] == "Z1"
    with pytest.raises(firstup.ConfigError, match=r"alias\.zone_id: is required"):
        register(lambda: program("lb.elb.test"), cloud=Clouds())


def test_a_private_hosted_zone_is_recognised():
    condition = records("route53", {"api": TWO}, zone_id="ZPRIVATE")["Gate:dns-api"].inputs["condition"]
    assert (condition["private"], condition["nameServers"]) == (True, [])


def test_a_zone_id_of_another_zone_is_refused():
    with pytest.raises(firstup.ConfigError, match=r"dns\.zone_id: belongs to example\.com, not to example\.org"):
        records("route53", {"api": TWO}, zone="example.org", zone_id="Z1")


def test_scaleway_gets_one_record_per_value_and_one_alias_for_both_families():
    aliases = {"@": {"alias": "lb.elb.test"}, "six": {"name": "example.com.", "type": "AAAA", "alias": "lb.elb.test"}}
    graph = records("scaleway", {"api": TWO, **aliases})
    made = {(one.inputs["name"], one.inputs["type"], one.inputs["data"]) for one in graph.all("Record")}
    assert made == {("api", "A", TWO[0]), ("api", "A", TWO[1]), ("", "ALIAS", "lb.elb.test.")}
    assert len(graph.all("Record")) == 3
    assert graph.waits("Gate:dns-api", *(f"dns-api-{value}" for value in TWO))


def test_manual_records_are_spelt_out_and_a_name_carries_its_gate():
    def program():
        address = aws.ec2.Eip("address", public_ipv4_pool=TWO[0]).public_ipv4_pool
        made = firstup.DnsRecords("dns", backend="manual", zone="example.com", records={"api": [address]})
        aws.ssm.Parameter("user", type="String", value=made.names["api"])
        made.resolver_gate("here", "api")

    graph = register(program, cloud=Clouds())
    assert graph["dns-api"].inputs["condition"]["manualRecords"] == [f"api.example.com. 60 IN A {TWO[0]}"]
    assert graph.waits("user", "dns-api", "address")
    assert graph.waits("here", "dns-api")
    assert [graph[name].inputs["condition"]["resolver"] for name in ("dns-api", "here")] == [False, True]


@pytest.mark.parametrize(
    ("backend", "described", "fields", "message"),
    [
        ("cloudflare", {"api": TWO}, {}, "backend: must be 'route53', 'scaleway' or 'manual'"),
        ("manual", {"api": TWO}, {"zone": "https://example.com"}, "zone: must be a DNS name"),
        ("manual", {"api": TWO}, {"zone_id": "Z1"}, "zone_id: applies only to route53"),
        ("manual", {}, {}, "records: needs at least 1"),
        ("manual", {"api.example.org": TWO}, {}, "records.api.example.org: is not in the zone example.com"),
        ("manual", {"notexample.com.": TWO}, {}, "records.notexample.com.: is not in the zone"),
        ("manual", {"a": {"name": "x" * 64, "values": TWO}}, {}, "records.a.name: must be a DNS name"),
        ("manual", {"api": ["192.0.2.1", "::1"]}, {}, "records.api.values[1]: must be an IPv4 address"),
        ("manual", {"api": "lb.elb.test"}, {}, "use `type: CNAME` or `alias`"),
        ("manual", {"api": {"values": []}}, {}, "records.api.values: needs at least 1"),
        ("manual", {"api": {"ttl": 60}}, {}, "records.api: needs exactly one of `values` and `alias`"),
        ("manual", {"api": {"type": "CNAME", "values": TWO[0]}}, {}, "values[0]: must be a DNS name, not an address"),
        (
            "manual",
            {"@": {"type": "CNAME", "values": "lb.test"}},
            {},
            "records.@.type: a CNAME cannot be at the zone's",
        ),
        ("manual", {"api": {"alias": "api.example.com"}}, {}, "records.api: points at itself"),
        ("manual", {"api": TWO, "API": TWO}, {}, "records.API: repeats the A record"),
        ("manual", {"api": TWO, "API": {"type": "CNAME", "values": "lb.test"}}, {}, "a CNAME cannot share"),
        ("manual", {"api": {"type": "TXT", "alias": "lb.test"}}, {}, "records.api.type: an alias is of type A or AAAA"),
        ("manual", {"api": {"type": "TXT", "values": '"open'}}, {}, "records.api.values[0]: starts with a quotation"),
        ("route53", {"api": {"type": "TXT", "values": "é" * 600}}, {}, "values[0]: is longer than Route 53's 4000"),
        ("route53", {"api": {"values": TWO, "proxied": True}}, {}, "records.api.proxied: applies only to manual"),
        ("route53", {"api": {"alias": "lb.elb.test"}}, {}, "records.api.alias.zone_id: is required"),
        ("scaleway", {"api": {"values": TWO, "ttl": 30}}, {}, "records.api.ttl: is below Scaleway's least"),
    ],
)
def test_bad_input_is_refused_before_anything_is_registered(backend, described, fields, message):
    graph = Graph()
    with pytest.raises(firstup.ConfigError) as refusal:
        records(backend, described, graph, **fields)
    assert message in str(refusal.value)
    assert [one.type for one in graph.resources.values()] in ([], ["pulumi:pulumi:Stack"])


def test_a_proxied_record_is_spelt_out_and_any_address_will_do():
    graph = records("manual", {"www": {"type": "CNAME", "values": "lb.elb.test", "proxied": True}})
    condition = graph["Gate:dns-www"].inputs["condition"]
    assert (condition["type"], condition["values"]) == ("A", [])
    assert condition["manualRecords"] == ["www.example.com. 60 IN CNAME lb.elb.test."]


def test_a_bad_output_is_refused_when_it_resolves():
    def program():
        wrong = pulumi.Output.from_input("not-an-address")
        return firstup.DnsRecords("dns", backend="manual", zone="example.com", records={"api": [wrong]}).names

    with pytest.raises(firstup.ConfigError, match=r"dns\.records\.api\.values\[0\]: must be an IPv4 address"):
        register(program, cloud=Clouds())


def test_the_load_balancer_gate_acts_as_the_balancers_provider():
    arn = "arn:aws:elasticloadbalancing:eu-west-3:111122223333:loadbalancer/net/api/1"

    class WithArn(Clouds):
        def new_resource(self, args):
            return args.name, {**args.inputs, "arn": arn}

    def program():
        balancer = aws.lb.LoadBalancer("api", opts=pulumi.ResourceOptions(provider=aws.Provider("own", profile="prod")))
        firstup.LoadBalancerGate("own-gate", load_balancer=balancer)
        firstup.LoadBalancerGate("by-arn", load_balancer=arn)

    graph = register(program, cloud=WithArn(), config={"aws:profile": "stack"})
    assert graph.waits("own-gate", "api")
    assert [graph[name].inputs["access"]["aws"]["profile"] for name in ("own-gate", "by-arn")] == ["prod", "stack"]


def test_the_component_loads_no_clouds_sdk_until_a_backend_needs_it():
    code = "import sys, firstup.dns.records, firstup.dns.manual, firstup.dns.gates.name; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pulumi_aws", "boto3", "pulumiverse_scaleway", "scaleway"} & set(loaded)


def test_on_scaleway_an_address_is_made_after_those_that_are_its_start():
    graph = records("scaleway", {"api": ["192.0.2.111", "192.0.2.2", "192.0.2.1"]})
    assert graph.waits("dns-api-192.0.2.111", "dns-api-192.0.2.1")
    assert not graph.waits("dns-api-192.0.2.111", "dns-api-192.0.2.2")


@pytest.mark.parametrize(
    ("history", "direct"),
    [
        (["1 11"], ""),
        (["1", "1 11 2"], ""),
        (["11", "11 1 2"], "1"),
        (["11", "1"], "1"),
        (["11", "11 1", "1", "1 2"], "1"),
        (["11", "2", "1"], "1"),
        (["#0", "#0 #1 2"], "#1 2"),
    ],
)
def test_the_scaleway_provider_never_gets_a_value_that_could_start_an_older_one(history, direct):
    stored = None
    for values in history:
        stored = ValuesGuard.to_store(GateRun({"values": values.split()}, {}, previous=stored))
    assert stored["direct"] == direct.split()
