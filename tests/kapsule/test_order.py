"""The edges of a Kapsule cluster: those that it needs, and the absence of those that would cost minutes."""

import pulumi
import pulumi_kubernetes as k8s
import pulumiverse_scaleway as scw

import firstup
from tests.support.mocked import register
from tests.support.mocked_scaleway import Clouds

POOLS = {"batch": {"private": True, "taints": ["batch"]}, "empty": {"size": 0}, "system": {}}
NETWORK = "11111111-2222-3333-4444-555555555555"


def test_the_name_comes_after_one_pool_and_before_any_call_to_the_api(kapsule):
    graph = kapsule(node_pools=POOLS)
    assert graph.waits("shop-api-name", "shop-system-pool", "Pool:shop-system", "Cluster:shop", "PrivateNetwork:shop")
    assert not graph.waits("shop-api-name", "Pool:shop-batch")
    assert graph.waits("shop-api", "shop-api-name")
    assert graph.waits("shop-batch-nodes", "shop-api", "shop-batch-pool")
    condition = graph["shop-api-name"].inputs["condition"]
    assert (condition["name"], condition["resolver"]) == ("one.api.k8s.test", True)


def test_only_private_pools_wait_for_the_gateway_and_only_empty_ones_for_another_pool(kapsule):
    graph = kapsule(node_pools=POOLS)
    assert graph.waits("Pool:shop-batch", "GatewayNetwork:shop")
    assert not graph.waits("Pool:shop-system", "GatewayNetwork:shop")
    assert graph.waits("Pool:shop-empty", "Pool:shop-system")
    assert not graph.waits("Pool:shop-batch", "Pool:shop-system")


def test_a_gateway_is_made_only_where_one_is_needed(kapsule):
    assert not kapsule().all("PublicGateway")
    existing = kapsule(node_pools=POOLS, network={"private_network_id": NETWORK})
    assert not existing.all("PublicGateway") + existing.all("PrivateNetwork")
    asked = kapsule(node_pools=POOLS, network={"private_network_id": NETWORK, "gateway": True})
    assert asked.waits("Pool:shop-batch", "GatewayNetwork:shop")
    assert asked["PublicGatewayIp:shop"].inputs["zone"] == "nl-ams-1"


def test_provider_and_kubeconfig_wait_for_all_pools_and_for_what_scaleway_runs():
    def program():
        cluster = firstup.KapsuleCluster("shop", version="1.34", node_pools=POOLS)
        own = k8s.Provider("own", kubeconfig=cluster.kubeconfig)
        k8s.core.v1.Namespace("a", opts=pulumi.ResourceOptions(provider=cluster.provider))
        k8s.core.v1.Namespace("b", opts=pulumi.ResourceOptions(provider=own))

    graph = register(program, cloud=Clouds())
    awaited = [f"shop-{name}" for name in ("batch-nodes", "coredns", "cilium", "kube-proxy", "csi", "teardown")]
    assert graph.waits("a", *awaited)
    assert graph.waits("b", *awaited)
    assert "kubeconfig" in graph["own"].secret_inputs


def test_what_scaleway_runs_is_never_installed_or_removed_and_other_addons_are(kapsule):
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}}
    graph = kapsule(
        cni="calico",
        node_pools=POOLS,
        addons={"metrics-server": {}, "cert-manager": {}, "own": {"manifests": [manifest]}},
    )
    made = [one.name for one in graph.resources.values() if one.type.startswith("kubernetes:")]
    assert sorted(made) == ["shop-cert-manager", "shop-own-configmap-default-note"]
    owners = {graph[f"shop-{name}-custody"].inputs["condition"]["owner"] for name in ("calico", "metrics-server")}
    assert owners == {"external"}
    assert graph["shop-calico"].inputs["condition"]["name"] == "calico-node"
    assert graph.waits("Release:shop-cert-manager", "shop-system-nodes")
    assert not graph.waits("Gate:shop-coredns", "Pool:shop-batch")


def test_the_allow_list_comes_before_the_pools_and_admits_the_nodes(kapsule):
    graph = kapsule(node_pools=POOLS, endpoint={"allow": ["203.0.113.0/24"]})
    assert graph.waits("Pool:shop-system", "Acl:shop")
    assert graph["Acl:shop"].inputs["aclRules"] == [
        *({"ip": "203.0.113.0/24"}, {"ip": "198.51.100.1/32"}, {"scalewayRanges": True})
    ]


def test_lifting_the_allow_list_is_an_update_that_precedes_the_api_gate(kapsule):
    graph = kapsule()
    assert graph["Acl:shop"].inputs["aclRules"] == [{"ip": "0.0.0.0/0"}]
    assert graph.waits("shop-api", "Acl:shop")


def test_the_parts_work_alone_on_a_users_own_cluster():
    def program():
        cluster = scw.kubernetes.Cluster("own", version="1.34.3", cni="cilium", delete_additional_resources=False)
        plain = scw.kubernetes.Pool("plain", cluster_id=cluster.id, node_type="DEV1-M", size=1)
        ours = firstup.KapsuleNodePool("ours", cluster=cluster)
        api = firstup.KapsuleApi("own", pulumi.ResourceOptions(depends_on=[ours]), cluster=cluster, pools=[plain, ours])
        firstup.Addon("cert-manager", cluster=api)
        k8s.Provider("user", kubeconfig=api.kubeconfig)
        return ours.node_names

    graph = register(program, cloud=Clouds())
    assert graph.waits("user", "plain-nodes", "ours-nodes", "own-api-name", "plain-pool")
    assert graph.waits("Release:cert-manager", "own-api", "ours-nodes")
    assert graph.result == ["scw-1"]


def test_a_pool_added_to_a_finished_cluster_has_its_own_nodes_gate():
    def program():
        firstup.KapsuleNodePool("more", cluster=firstup.KapsuleCluster("shop", version="1.34", node_pools={"a": {}}))

    assert register(program, cloud=Clouds()).waits("more-nodes", "more-pool", "shop-api")
