"""The graph and the resources that `KubeadmCluster` registers."""

import pulumi
import pytest

import firstup
from tests.support.mocked import Graph, register
from tests.support.mocked_hosts import KEY, Answers

DNS = {"name": "k8s.example.com", "dns": {"backend": "route53", "zone": "example.com"}}
OWN = {"controllers": ["10.0.0.11"], "endpoint": {"name": "k8s.example.com"}}
CNI = {"provides": "cni", "chart": "oci://charts.example.com/calico"}


def cluster(graph=None, **fields) -> Graph:
    def program():
        return firstup.KubeadmCluster("shop", version="1.34.3", **fields).outputs

    return register(program, graph=graph, cloud=Answers())


@pytest.fixture(scope="module")
def on_ec2():
    return cluster(controllers=3, node_pools={"web": 2}, endpoint=DNS)


def test_init_waits_for_the_balancer_its_wiring_and_the_name(on_ec2):
    targets = [f"TargetGroupAttachment:shop-controller-{index}" for index in range(3)]
    wiring = (
        "Gate:shop-balancer",
        "shop-balancer-name",
        "Listener:shop-api",
        "Record:shop-endpoint",
        "Gate:shop-endpoint",
    )
    assert on_ec2.waits("shop-controller-0-node", *wiring, *targets, "shop-quorum", "shop-version")


def test_target_health_is_awaited_after_init(on_ec2):
    assert on_ec2.waits("shop-target-health", "shop-controller-0-node")
    assert on_ec2.waits("shop-controller-1-node", "shop-target-health", "shop-kube-proxy-first", "shop-flannel-first")


def test_controllers_join_in_turn_and_workers_together(on_ec2):
    assert on_ec2.waits("shop-controller-2-node", "shop-controller-1-node")
    assert on_ec2.waits("shop-web-0-node", "shop-controller-2-node")
    assert not on_ec2.waits("shop-web-0-node", "shop-web-1-node")
    assert not on_ec2.waits("shop-web-1-node", "shop-web-0-node")


def test_on_ec2_no_name_gate_needs_port_53_to_be_open():
    graph = cluster()
    gates = [gate for gate in graph.all("Gate") if gate.inputs["kind"] == "name"]
    assert [bool(gate.inputs["condition"].get("cloudStatus")) for gate in gates] == [True, True]
    assert graph.waits("shop-resolver", "shop-controller-0-node")


def test_the_cluster_forms_without_this_machines_resolver_or_route(on_ec2):
    assert not on_ec2.waits("shop-web-0-node", "shop-resolver")
    assert not on_ec2.waits("shop-web-0-node", "Gate:shop-api")
    assert on_ec2.waits("Gate:shop-api", "shop-resolver")
    assert on_ec2.waits("kubernetes:shop", "shop-web-nodes", "shop-controllers-nodes", "Gate:shop-coredns")


def test_an_unreachable_endpoint_is_never_called_from_here():
    graph = cluster(node_pools={"web": 1}, endpoint={"internal": True, "reachable": False})
    kinds = {gate.inputs["kind"] for gate in graph.all("Gate")}
    assert kinds.isdisjoint({"api", "nodes", "workload"})
    assert "shop-resolver" not in graph
    assert graph.waits("kubernetes:shop", "shop-web-0-node", "shop-coredns-apply")
    assert graph["LoadBalancer:shop-api"].inputs["internal"] is True


def test_instances_are_locked_down_and_not_replaced_by_an_image(on_ec2):
    for instance in on_ec2.all("Instance"):
        assert instance.inputs["metadataOptions"]["httpTokens"] == "required"
        assert instance.inputs["rootBlockDevice"]["encrypted"] is True
        assert {"ami", "userData"} <= set(instance.request.ignoreChanges)
        assert instance.inputs.get("associatePublicIpAddress", False) == (instance.name == "shop-bastion")
    assert len({on_ec2[f"Instance:shop-controller-{index}"].inputs["subnetId"] for index in range(3)}) == 3
    assert on_ec2.waits("Instance:shop-web-0", "NatGateway:shop-nat-0", "Route:shop-private-0")
    for group in ("nodes", "controllers"):
        assert not any(rule.get("cidrBlocks") for rule in on_ec2[f"SecurityGroup:shop-{group}"].inputs["ingress"])


def test_a_controller_can_reach_itself_through_the_balancer(on_ec2):
    group = on_ec2["TargetGroup:shop-api"].inputs
    assert group["preserveClientIp"] == "false"
    assert (group["healthCheck"]["protocol"], group["healthCheck"]["path"]) == ("HTTPS", "/readyz")


def test_nodes_are_admitted_to_a_balancer_that_is_closed_to_others():
    graph = cluster(endpoint={"allow": ["198.51.100.0/24"]}, ec2={"network": {"nat": "single"}})
    rules = graph["SecurityGroup:shop-balancer"].inputs["ingress"]
    assert [rule["cidrBlocks"] for rule in rules] == [["198.51.100.0/24"], ["203.0.113.9/32"]]


def test_an_existing_vpc_that_overlaps_is_refused_before_any_host():
    graph = Graph()
    network = {"subnet_ids": ["subnet-a"], "public_subnet_ids": ["subnet-b"]}
    with pytest.raises(firstup.ConfigError, match=r"shop.pod_cidr: 10.0.0.0/16 overlaps the VPC"):
        cluster(graph, pod_cidr="10.0.0.0/16", ec2={"network": network})
    assert graph.all("Instance") == []


def test_own_hosts_need_no_cloud_and_are_the_records_values():
    hosts = {"a": "10.0.0.11", "b": {"address": "10.0.0.12", "public_address": "198.51.100.2"}, "c": "10.0.0.13"}
    endpoint = {"name": "k8s.example.com", "dns": {"backend": "manual", "zone": "example.com"}}
    graph = cluster(controllers={"hosts": hosts}, endpoint=endpoint, ssh={"jump": "ops@jump.example.com"})
    assert not [one for one in graph.resources.values() if one.type.startswith("aws:")]
    (gate,) = [one for one in graph.find("shop-endpoint") if one.inputs["kind"] == "name"]
    assert gate.inputs["condition"]["values"] == ["10.0.0.11", "10.0.0.13", "198.51.100.2"]
    assert graph["shop-b-ssh"].inputs["condition"]["target"]["jump"]["user"] == "ops"
    assert graph.waits("shop-b-ssh", "shop-ssh-jump")


@pytest.mark.parametrize("addon", ["coredns", "kube-proxy"])
def test_each_owner_of_a_built_in_addon_is_obeyed(addon):
    def steps(owner):
        gates = cluster(**OWN, addons={addon: {"owner": owner}}).all("Gate")
        return {gate.inputs["kind"] for gate in gates if gate.inputs["condition"].get("addon") == addon}

    assert "kubeadm-addon" in steps("firstup")
    assert steps("bootstrap") == {"kubeadm-addon-once", "kubeadm-addon-objects"}
    assert steps("external") == {"kubeadm-addon-objects"}


@pytest.mark.parametrize(("owner", "is_retained"), [("firstup", False), ("bootstrap", True), ("external", True)])
def test_only_a_built_in_addon_that_firstup_owns_is_deleted(owner, is_retained):
    graph = cluster(**OWN, addons={"coredns": {"owner": owner}})
    assert graph["shop-coredns-objects"].request.retainOnDelete == is_retained


def test_a_whole_destroy_skips_the_drains_and_resets_the_controllers_last(on_ec2):
    for name in ("shop-web-0-node", "shop-controller-2-node", "shop-flannel-objects"):
        assert on_ec2[name].request.deletedWith.endswith("::shop-quorum")
    assert not on_ec2["shop-web-0-claim"].request.deletedWith
    for host in ("web-0", "controller-0", "controller-1", "controller-2"):
        assert any(urn.endswith(f"::shop-{host}-claim") for urn in on_ec2[f"shop-{host}-node"].request.dependencies)
    assert on_ec2.waits("shop-web-0-claim", "shop-controller-2-claim")
    assert on_ec2.waits("shop-controller-2-claim", "shop-controller-1-claim", "Listener:shop-api")
    assert on_ec2.waits("shop-controller-0-node", "shop-controller-2-claim")


def test_nothing_that_a_fixed_key_would_change_precedes_its_guard(on_ec2):
    assert on_ec2.waits("Record:shop-endpoint", "shop-control-plane-guard")
    assert on_ec2.waits("shop-controller-0-claim", "shop-control-plane-guard")
    assert on_ec2.waits("LoadBalancer:shop-api", "shop-control-plane-guard")
    assert on_ec2.waits("SecurityGroup:shop-balancer", "shop-control-plane-guard")
    assert on_ec2.waits("KeyPair:shop", "shop-control-plane-guard")


def test_an_own_cni_takes_flannels_place_before_nodes_are_awaited():
    graph = cluster(**OWN, addons={"calico": CNI})
    assert not [one for one in graph.resources.values() if "flannel" in one.name]
    assert graph.waits("shop-controllers-nodes", "Release:shop-calico")
    assert not graph.waits("Release:shop-calico", "shop-controllers-nodes")


def test_keys_and_secret_patches_are_secret_inputs():
    def program():
        patches = {"cluster": {"apiServer": {"extraArgs": [{"name": "a", "value": pulumi.Output.secret("b")}]}}}
        return firstup.KubeadmCluster(
            "shop", version="1.34.3", **OWN, ssh={"private_key": KEY}, patches=patches
        ).outputs

    graph = register(program, cloud=Answers())
    assert {"access", "condition"} <= graph["shop-host-10-0-0-11-node"].secret_inputs
    assert all("access" in gate.secret_inputs for gate in graph.all("Gate") if gate.inputs.get("access"))
    assert "found" in graph["shop-kubeconfig"].request.additionalSecretOutputs


@pytest.mark.parametrize(
    ("name", "chart"),
    [("aws-cloud-controller-manager", "./chart"), ("cloud", "oci://charts.example.com/cloud-provider-azure")],
)
def test_coredns_waits_for_a_cloud_controller_and_what_that_needs(name, chart):
    token = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "token"}}
    addons = {name: {"chart": chart, "needs": ["token"]}, "token": {"manifests": [token]}, "app": {"chart": "./app"}}
    graph = cluster(addons=addons, **OWN)
    assert graph.waits("Gate:shop-coredns", f"Gate:shop-{name}-release")
    assert not graph.waits(f"Release:shop-{name}", "Gate:shop-coredns")
    assert graph.waits("Release:shop-app", "Gate:shop-coredns")
