"""The simulated Scaleway, as its own SDK sees it."""

import base64
import socket

import pytest
import yaml

from tests.support.processes import eventually

pytestmark = pytest.mark.engine


def through_the_sdk():
    from scaleway import Client, ScalewayException
    from scaleway.domain import v2beta1 as domain
    from scaleway.k8s.v1 import K8SV1API
    from scaleway.vpc.v2 import VpcV2API
    from scaleway.vpcgw.v2 import VpcgwV2API

    client = Client.from_config_file_and_env()
    k8s, vpc, gateways, zones = (api(client) for api in (K8SV1API, VpcV2API, VpcgwV2API, domain.DomainV2Beta1API))
    network = vpc.create_private_network(default_route_propagation_enabled=False)
    for cidr in ("192.168.0.0/16", "100.64.0.0/22"):
        with pytest.raises(ScalewayException, match="subnets is invalid"):
            vpc.create_private_network(default_route_propagation_enabled=False, subnets=[cidr])
    about = {"name": "shop", "type_": "kapsule", "description": "", "version": "1.34.3", "cni": "cilium"}
    for wrong in ({"type_": "kapsule-2"}, {"feature_gates": ["All"]}, {"service_cidr": "10.32.0.0/29"}):
        with pytest.raises(ScalewayException, match="invalid_arguments"):
            k8s.create_cluster(**about | wrong, private_network_id=network.id)
    cluster = k8s.create_cluster(**about, private_network_id=network.id)
    assert cluster.status == "creating"
    eventually(lambda: k8s.get_cluster(cluster_id=cluster.id).status == "pool_required", "pool_required")
    config = yaml.safe_load(base64.b64decode(k8s._get_cluster_kube_config(cluster_id=cluster.id).content))
    assert config["clusters"][0]["cluster"]["server"] == f"https://{cluster.id}.api.k8s.fr-par.scw.cloud:6443"

    pool = {"cluster_id": cluster.id, "node_type": "DEV1-M", "size": 2, "autoscaling": False, "autohealing": False}
    for wrong in (
        {"node_type": "DEV1-S"},
        {"node_type": "PRO2-S", "root_volume_type": "l_ssd"},
        {"kubelet_args": {"max-pods": "60"}},
        {"placement_group_id": network.id, "size": 21},
        {"zone": "fr-par-4"},
    ):
        with pytest.raises(ScalewayException, match="invalid_arguments"):
            k8s.create_pool(**pool | wrong, public_ip_disabled=False)
    with pytest.raises(ScalewayException, match="has no gateway"):
        gateways.create_gateway(zone="fr-par-3", type_="VPC-GW-S", enable_smtp=False, enable_bastion=False)
    with pytest.raises(ScalewayException, match="needs a gateway"):
        k8s.create_pool(**pool, public_ip_disabled=True)
    gateway = gateways.create_gateway(type_="VPC-GW-S", enable_smtp=False, enable_bastion=False)
    eventually(lambda: gateways.get_gateway(gateway_id=gateway.id).status == "running", "the gateway")
    link = gateways.create_gateway_network(
        gateway_id=gateway.id, private_network_id=network.id, enable_masquerade=True, push_default_route=True
    )
    eventually(lambda: gateways.get_gateway_network(gateway_network_id=link.id).status == "ready", "the attachment")
    made = k8s.create_pool(**pool, public_ip_disabled=True)
    eventually(lambda: len(k8s.list_nodes_all(cluster_id=cluster.id)) == 2, "the nodes")
    assert k8s.get_cluster(cluster_id=cluster.id).status == "ready"
    assert socket.gethostbyname(f"{cluster.id}.api.k8s.fr-par.scw.cloud")

    record = domain.Record(data="192.0.2.1", name="api", priority=0, ttl=60, type_="A", id="")
    change = domain.RecordChange(add=domain.RecordChangeAdd(records=[record]))
    zones.update_dns_zone_records(dns_zone="example.com", changes=[change], disallow_new_zone_creation=False)
    assert [one.data for one in zones.list_dns_zone_records_all(dns_zone="example.com", name="api")] == ["192.0.2.1"]
    eventually(lambda: zones.list_dns_zones_all(domain="example.com")[0].status == "active", "the record")
    assert socket.gethostbyname("api.example.com") == "192.0.2.1"

    with pytest.raises(ScalewayException, match="still uses it"):
        vpc.delete_private_network(private_network_id=network.id)
    k8s.delete_pool(pool_id=made.id)
    eventually(lambda: k8s.get_cluster(cluster_id=cluster.id).status == "pool_required", "pool_required again")
    with pytest.raises(ScalewayException, match="not_found"):
        k8s.get_pool(pool_id=made.id)


def test_scaleways_sdk_can_drive_it(sandbox):
    run = sandbox.call(through_the_sdk, speed=200)
    assert (run.status, run.hazards) == (0, ["nodes-without-egress", "delete-refused"]), run.output
    assert run.events("kapsule/pool/")[1:5] == ["scaling", "booting", "ready", "nodes listed"]
