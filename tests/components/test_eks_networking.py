"""IPv6, a VPC with no NAT, security group rules, and Auto Mode with no built-in pool."""

import json

import pytest

from firstup import ConfigError


def test_ipv6_reaches_the_vpc_the_routes_the_cluster_and_the_nodes(eks):
    graph = eks(ip_family="ipv6")
    assert graph["Cluster:shop"].inputs["kubernetesNetworkConfig"] == {"ipFamily": "ipv6"}
    blocks = [one.inputs["ipv6CidrBlock"] for one in graph.all("Subnet")]
    assert len(set(blocks)) == 6
    assert all(block.endswith("::/64") for block in blocks)
    assert "egressOnlyGatewayId" in graph["Route:shop-private-0-ipv6"].inputs
    assert graph.waits("NodeGroup:shop-system", "Route:shop-private-0-ipv6", "RolePolicy:shop-system-node")
    assert "ec2:AssignIpv6Addresses" in graph["RolePolicy:shop-system-node"].inputs["policy"]


def test_without_nat_the_pools_wait_for_the_endpoints_that_nodes_and_addons_need(eks):
    network = {"nat": "none", "endpoints": ["logs", "com.amazonaws.eu-west-1.sts"]}
    graph = eks(network=network, addons={"karpenter": {}, "external-secrets": {}})
    assert graph.all("NatGateway") == []
    endpoints = {
        one.inputs["serviceName"].removeprefix("com.amazonaws.eu-west-1."): one for one in graph.all("VpcEndpoint")
    }
    assert sorted(endpoints) == ["ec2", "ecr.api", "ecr.dkr", "eks", "eks-auth", "logs", "s3", "sqs", "ssm", "sts"]
    assert len(endpoints["s3"].inputs["routeTableIds"]) == 3
    assert graph.waits("NodeGroup:shop-system", *(f"VpcEndpoint:shop-{name}" for name in endpoints))
    assert not graph.waits("Cluster:shop", "VpcEndpoint:shop-ec2")
    assert graph["Release:shop-karpenter"].inputs["values"]["settings"]["isolatedVPC"] is True


def test_the_api_gate_waits_for_the_rule_that_may_let_it_in(eks):
    rules = {"vpn": {"ports": 443, "cidr": "10.8.0.0/16"}, "mesh": {"protocol": "all", "cidr": "2001:db8::/32"}}
    graph = eks(security_group_rules=rules | {"ports": {"ports": "30000-32767", "security_group_id": "sg-0a"}})
    assert graph.waits("Gate:shop-api", "shop-vpn")
    keys = ("ipProtocol", "fromPort", "toPort", "cidrIpv4", "cidrIpv6", "referencedSecurityGroupId")
    assert [[graph[name].inputs.get(key) for key in keys] for name in ("shop-vpn", "shop-mesh", "shop-ports")] == [
        ["tcp", 443, 443, "10.8.0.0/16", None, None],
        ["-1", None, None, None, "2001:db8::/32", None],
        ["tcp", 30000, 32767, None, None, "sg-0a"],
    ]


def test_auto_mode_with_no_built_in_pool_runs_addons_on_the_users_own(eks):
    reference = {"group": "eks.amazonaws.com", "kind": "NodeClass", "name": "firstup"}
    spec = {"template": {"spec": {"nodeClassRef": reference}}}
    pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "apps"}, "spec": spec}
    auto = {"auto_mode": {"node_pools": []}, "node_pools": {}}
    graph = eks(**auto, addons={"nodes": {"manifests": [pool]}, "cert-manager": {}})
    assert graph["Cluster:shop"].inputs["computeConfig"] == {"enabled": True}
    (node_class,), (own_pool,) = graph.all("NodeClass"), graph.all("NodePool")
    assert node_class.inputs["spec"]["role"] == "shop-auto-node"
    assert graph.waits(own_pool.name, node_class.name, "shop-auto-node-access")
    assert graph.waits("Release:shop-cert-manager", own_pool.name)
    with pytest.raises(ConfigError, match="no pool can run cert-manager"):
        eks(**auto, addons={"cert-manager": {}})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ip_family": "ipv6", "service_cidr": "172.20.0.0/16"}, "service_cidr: is an IPv4 range"),
        ({"ip_family": "ipv6", "network": {"ipv6": False}}, "network.ipv6: is false"),
        ({"ip_family": "ipv6", "addons": {"cilium": {}}}, "cilium: hands out only IPv4"),
        ({"network": {"nat": "none"}, "endpoint": {"private": False}}, "endpoint.private: is the only way"),
        ({"authentication_mode": "config_map", "auto_mode": True}, "authentication_mode: rules out Auto Mode"),
        ({"security_group_rules": {"a": {"cidr": "10.0.0.0/8"}}}, "a.ports: is required"),
        ({"security_group_rules": {"a": {"ports": "9-1", "cidr": "10.0.0.0/8"}}}, "a.ports: must be a port"),
        ({"security_group_rules": {"a": {"ports": 443}}}, "a: needs exactly one of"),
        ({"security_group_rules": {"a": {"ports": 443, "cidr": "10.0.0.1/8"}}}, "a.cidr: must be an IPv4 or IPv6"),
    ],
)
def test_what_could_not_work_is_refused(eks, keys, message):
    with pytest.raises(ConfigError, match=message):
        eks(**keys)


def test_the_authentication_mode_reaches_eks(eks):
    inputs = eks(authentication_mode="api-and-config-map")["Cluster:shop"].inputs
    assert "API_AND_CONFIG_MAP" in json.dumps(inputs["accessConfig"])
