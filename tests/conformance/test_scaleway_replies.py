"""Every operation of the simulated Scaleway is called through Scaleway's SDK, whose types judge the reply."""

import dataclasses
import enum
import re
import sys
import typing
from unittest import mock
from urllib.parse import urlsplit

import pytest
import requests

from tests.support.processes import eventually

pytestmark = pytest.mark.engine


# The keys of real replies, as Scaleway's Terraform provider recorded them in August 2026. It reads some unchecked.
_COMMON = "id name region created_at updated_at"
RECORDED_KEYS = {
    r"/clusters/[^/]+": f"""{_COMMON} organization_id project_id type description status version cni tags cluster_url
        dns_wildcard autoscaler_config auto_upgrade upgrade_available feature_gates admission_plugins
        open_id_connect_config apiserver_cert_sans private_network_id commitment_ends_at acl_available
        iam_nodes_group_id pod_cidr service_cidr service_dns_ip""",
    r"/pools/[^/]+": f"""{_COMMON} cluster_id status version node_type autoscaling size min_size max_size
        container_runtime autohealing tags placement_group_id kubelet_args upgrade_policy zone root_volume_type
        root_volume_size public_ip_disabled security_group_id labels taints startup_taints error_message""",
    r"/nodes/[^/]+": f"""{_COMMON} cluster_id pool_id status conditions public_ip_v4 public_ip_v6 provider_id
        error_message""",
    r"/versions/[^/]+": """name label region available_cnis available_container_runtimes available_feature_gates
        available_admission_plugins available_kubelet_args released_at deprecated_at end_of_life_at""",
    r"/vpcs/[^/]+": f"""{_COMMON} organization_id project_id tags is_default private_network_count routing_enabled
        custom_routes_propagation_enabled transitivity_enabled s3_integration_enabled""",
    r"/private-networks/[^/]+": f"""{_COMMON} organization_id project_id tags subnets vpc_id dhcp_enabled
        default_route_propagation_enabled has_s3_integration""",
}


class _Judged:
    """One of the SDK's APIs. The SDK itself lets wrong types and unknown enum values through."""

    def __init__(self, api, faults):
        self._api, self._faults = api, faults

    def __getattr__(self, name):
        def call(**arguments):
            reply = getattr(self._api, name)(**arguments)
            self._faults.update(_faults(reply))
            return reply

        return call


def _faults(reply):
    if isinstance(reply, list):
        for item in reply:
            yield from _faults(item)
    elif dataclasses.is_dataclass(reply):
        for name, hint in typing.get_type_hints(type(reply), vars(sys.modules[type(reply).__module__])).items():
            if (value := getattr(reply, name)) is not None and not _fits(value, hint):
                yield f"{type(reply).__name__}.{name} cannot be {value!r}"
            yield from _faults(value)


def _fits(value, hint):
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is list:
        return isinstance(value, list) and all(_fits(item, inner[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_fits(item, inner[1]) for item in value.values())
    if inner:
        return any(_fits(value, option) for option in inner)
    if issubclass(hint, enum.Enum):
        # The SDK lower-cases its enums, although Scaleway sends record types in capitals.
        return str(value).lower() in [member.value for member in hint]
    return isinstance(value, int | float if hint is float else hint)


def _is_gone(read, **which):
    from scaleway import ScalewayException

    try:
        read(**which)
    except ScalewayException as error:
        return error.status_code == 404
    return False


def _tour_of_networks(vpc, gateways):
    own = vpc.create_vpc(enable_routing=True, enable_transitivity=False)
    network = vpc.create_private_network(vpc_id=own.id, default_route_propagation_enabled=False)
    address = gateways.create_ip()
    gateway = gateways.create_gateway(type_="VPC-GW-S", ip_id=address.id, enable_smtp=False, enable_bastion=False)

    def settle():
        eventually(lambda: gateways.get_gateway(gateway_id=gateway.id).status == "running", "the gateway")

    settle()
    gateways.upgrade_gateway(gateway_id=gateway.id, type_="VPC-GW-M")
    settle()
    link = gateways.create_gateway_network(
        gateway_id=gateway.id, private_network_id=network.id, enable_masquerade=True, push_default_route=True
    )
    eventually(lambda: gateways.get_gateway_network(gateway_network_id=link.id).status == "ready", "the attachment")
    made = [(gateways, "gateway_network", link), (gateways, "gateway", gateway), (gateways, "ip", address)]
    made += [(vpc, "private_network", network), (vpc, "vpc", own)]
    for api, kind, thing in made:
        which = {f"{kind}_id": thing.id}
        getattr(api, f"update_{kind}")(**which)
        listing = {"ip": "list_i_ps_all", "vpc": "list_vp_cs_all"}.get(kind, f"list_{kind}s_all")
        assert thing.id in [each.id for each in getattr(api, listing)()]
    yield network
    for api, kind, thing in made:
        which = {f"{kind}_id": thing.id}
        getattr(api, f"delete_{kind}")(**which, **({"delete_ip": False} if kind == "gateway" else {}))
        eventually(lambda: _is_gone(getattr(api, f"get_{kind}"), **which), f"the end of the {kind}")  # noqa: B023


def _tour_of_kapsule(k8s, ipam, network):
    from scaleway.k8s.v1 import ACLRuleRequest, UpdatePoolRequestUpgradePolicy

    newer, older = (version.name for version in k8s.list_versions().versions[:2])
    k8s.get_version(version_name=older)
    made = k8s.create_cluster(
        name="shop", type_="kapsule", description="", version=older, cni="cilium", private_network_id=network.id
    )
    cluster = {"cluster_id": made.id}

    def settle():
        eventually(lambda: k8s.get_cluster(**cluster).status in ("pool_required", "ready"), "an idle cluster")

    settle()
    k8s._get_cluster_kube_config(**cluster)
    k8s.set_cluster_acl_rules(**cluster, acls=[ACLRuleRequest(description="", ip="203.0.113.0/24")])
    assert [rule.ip for rule in k8s.list_cluster_acl_rules_all(**cluster)] == ["203.0.113.0/24"]
    settings = {"autoscaling": False, "autohealing": False, "public_ip_disabled": False}
    pool = {"pool_id": k8s.create_pool(**cluster, node_type="DEV1-M", size=1, **settings).id}
    (node,) = eventually(lambda: k8s.list_nodes_all(**cluster), "the node")
    k8s.get_node(node_id=node.id)
    for policy in ({"max_unavailable": None, "max_surge": 2}, {"max_unavailable": None, "max_surge": None}):
        kept = k8s.update_pool(**pool, upgrade_policy=UpdatePoolRequestUpgradePolicy(**policy)).upgrade_policy
        assert (kept.max_unavailable, kept.max_surge) == (1, 2), "null means unchanged"
    assert ipam.list_i_ps_all()
    for change in (
        lambda: k8s.update_cluster(**cluster, description="changed"),
        lambda: k8s.set_cluster_type(**cluster, type_="kapsule-dedicated-4"),
        lambda: k8s.upgrade_cluster(**cluster, version=newer, upgrade_pools=False),
        lambda: k8s.upgrade_pool(**pool, version=newer),
        lambda: k8s.update_pool(**pool, autohealing=True),
        lambda: k8s.set_pool_labels(**pool, labels={"a": "b"}),
        lambda: k8s.set_pool_taints(**pool, taints=[]),
        lambda: k8s.list_pools_all(**cluster),
        k8s.list_clusters_all,
        lambda: k8s.delete_pool(**pool),
    ):
        settle()
        eventually(lambda: k8s.get_pool(**pool).status == "ready", "an idle pool")
        change()
    eventually(lambda: _is_gone(k8s.get_pool, **pool), "the end of the pool")
    settle()
    k8s.delete_cluster(**cluster, with_additional_resources=False)
    eventually(lambda: _is_gone(k8s.get_cluster, **cluster), "the end of the cluster")


def _tour_of_dns(zones):
    from scaleway.domain import v2beta1 as domain

    zone = {"dns_zone": "shop.example.com"}
    zones.create_dns_zone(domain="example.com", subdomain="shop")
    record = domain.Record(data="192.0.2.1", name="api", priority=0, ttl=60, type_="A", id="")
    change = domain.RecordChange(add=domain.RecordChangeAdd(records=[record]))
    zones.update_dns_zone_records(**zone, changes=[change], disallow_new_zone_creation=True)
    assert zones.list_dns_zone_records_all(**zone, name="api")
    assert zones.list_dns_zone_nameservers(**zone).ns
    assert zones.list_dns_zones_all(domain="example.com")
    zones.delete_dns_zone(**zone)


def call_every_operation():
    from scaleway import Client
    from scaleway.domain.v2beta1 import DomainV2Beta1API
    from scaleway.ipam.v1 import IpamV1API
    from scaleway.k8s.v1 import K8SV1API
    from scaleway.lb.v1 import LbV1ZonedAPI
    from scaleway.vpc.v2 import VpcV2API
    from scaleway.vpcgw.v2 import VpcgwV2API

    from firstup_sandbox.scaleway.api import _ROUTES

    client, faults = Client.from_config_file_and_env(), set()
    apis = (K8SV1API, VpcV2API, VpcgwV2API, DomainV2Beta1API, IpamV1API, LbV1ZonedAPI)
    k8s, vpc, gateways, zones, ipam, balancers = (_Judged(api(client), faults) for api in apis)
    send, compared = requests.request, set()

    def send_and_compare(**request):
        reply = send(**request)
        for path, keys in RECORDED_KEYS.items():
            if reply.status_code == 200 and re.search(f"{path}$", urlsplit(request["url"]).path):
                compared.add(path)
                faults.update(f"{path} lacks {key}" for key in keys.split() if key not in reply.json())
        return reply

    with mock.patch.object(requests, "request", wraps=send_and_compare) as sent:
        for network in _tour_of_networks(vpc, gateways):
            _tour_of_kapsule(k8s, ipam, network)
        _tour_of_dns(zones)
        assert balancers.list_lbs_all() == []

    called = {f"{call.kwargs['method']} {urlsplit(call.kwargs['url']).path}" for call in sent.call_args_list}
    unused = [route.pattern for route, _ in _ROUTES if not any(re.fullmatch(route, call) for call in called)]
    assert (sorted(faults), unused) == ([], []), (sorted(faults), unused)
    assert compared == RECORDED_KEYS.keys()


def test_each_reply_has_the_types_and_values_that_scaleways_sdk_declares(sandbox):
    run = sandbox.call(call_every_operation, speed=400)
    assert run.status == 0, run.output
