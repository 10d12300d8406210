"""The edges of an EKS cluster: those that it needs, and the absence of those that would cost minutes."""

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as k8s
import pytest

import firstup
from tests.support.mocked import register

TWO_POOLS = {"batch": {"taints": ["batch=true:NoSchedule"]}, "system": {}}
ADMIN = {"ops": {"principal_arn": "arn:aws:iam::111122223333:role/ops", "policies": ["cluster-admin"]}}


def test_the_control_plane_waits_for_its_policy_but_not_for_nat(eks):
    graph = eks()
    assert graph.waits("Cluster:shop", "shop-cluster-AmazonEKSClusterPolicy", "Subnet:shop-private-2")
    assert not graph.waits("Cluster:shop", "NatGateway:shop-nat-0")
    assert graph.waits("Cluster:shop", "Eip:shop-nat-0"), "so that a destroy removes both at once"


def test_the_api_gate_follows_every_grant(eks):
    graph = eks(access_entries=ADMIN, creator_is_admin=False)
    assert graph.waits("shop-ops-AmazonEKSClusterAdminPolicy", "shop-ops")
    assert graph.waits("shop-api", "shop-ops-AmazonEKSClusterAdminPolicy")


def test_pools_wait_for_the_cni_their_policies_and_the_whole_way_out(eks):
    assert eks().waits(
        "NodeGroup:shop-system",
        *("Addon:shop-vpc-cni", "Addon:shop-kube-proxy", "Addon:shop-eks-pod-identity-agent", "shop-api"),
        *("shop-system-node-AmazonEKS_CNI_Policy", "shop-interfaces"),
        *("Route:shop-public", "RouteTableAssociation:shop-public-0"),
        *("Route:shop-private-2", "RouteTableAssociation:shop-private-2"),
    )


def test_a_pools_role_and_template_are_made_beside_the_control_plane(eks):
    graph = eks()
    assert not graph.waits("Role:shop-system-node", "Cluster:shop")
    assert not graph.waits("LaunchTemplate:shop-system", "Cluster:shop")


def test_coredns_waits_for_one_pool_that_can_run_it(eks):
    graph = eks(node_pools=TWO_POOLS)
    assert graph.waits("Addon:shop-coredns", "shop-system-nodes")
    assert not graph.waits("Addon:shop-coredns", "NodeGroup:shop-batch")


def test_a_toleration_sends_coredns_to_a_tainted_pool_and_keeps_its_own(eks):
    graph = eks(node_pools={"batch": TWO_POOLS["batch"]}, addons={"coredns": {"tolerations": ["batch"]}})
    assert graph.waits("Addon:shop-coredns", "shop-batch-nodes")
    values = graph["Addon:shop-coredns"].inputs["configurationValues"]
    assert '{"key": "batch", "operator": "Exists"}' in values
    assert "CriticalAddonsOnly" in values


def test_an_unknown_addon_comes_after_nodes_unless_its_phase_is_stated(eks):
    graph = eks(addons={"adot": {}, "aws-guardduty-agent": {"phase": "before-nodes"}})
    assert graph.waits("Addon:shop-adot", "shop-system-nodes", "Gate:shop-coredns", "shop-teardown")
    assert graph.waits("NodeGroup:shop-system", "Addon:shop-aws-guardduty-agent")


def test_a_daemon_set_is_looked_at_only_once_nodes_exist(eks):
    assert eks(node_pools=TWO_POOLS).waits("Gate:shop-vpc-cni", "shop-system-nodes", "shop-batch-nodes")


def test_provider_and_kubeconfig_wait_for_all_pools_and_addons():
    def program():
        cluster = firstup.EksCluster("shop", version="1.34", node_pools=TWO_POOLS, addons={"metrics-server": {}})
        own = k8s.Provider("own", kubeconfig=cluster.kubeconfig)
        k8s.core.v1.Namespace("a", opts=pulumi.ResourceOptions(provider=cluster.provider))
        k8s.core.v1.Namespace("b", opts=pulumi.ResourceOptions(provider=own))

    graph = register(program)
    for namespace in "ab":
        assert graph.waits(
            namespace, "shop-batch-nodes", "Gate:shop-coredns", "Gate:shop-metrics-server", "shop-teardown"
        )
    assert "kubeconfig" in graph["own"].secret_inputs
    assert graph["kubernetes:shop"].inputs["clusterIdentifier"] == "https://api.example.test"


def test_the_teardown_gate_is_registered_after_pools_and_controller_but_depends_on_neither(eks):
    graph = eks(node_pools=TWO_POOLS, addons={"aws-load-balancer-controller": {}, "adot": {}})
    gate, record, order = graph["shop-teardown"], graph["shop-teardown-record"], list(graph.resources)
    assert set(gate.request.dependencies) == {graph["Cluster:shop"].urn, gate.request.parent}
    assert set(record.request.dependencies) == {graph["Cluster:shop"].urn, gate.urn}
    assert record.request.deletedWith == graph["Cluster:shop"].urn
    assert "access" in gate.secret_inputs & record.secret_inputs
    running = [
        "shop-system-nodes",
        "shop-batch-nodes",
        "Gate:shop-coredns",
        "shop-aws-load-balancer-controller-webhook",
    ]
    assert graph.waits("shop-teardown-hold", *running)
    assert order.index(graph["shop-teardown-hold"].urn) < order.index(gate.urn)
    assert graph.waits("Addon:shop-adot", "shop-teardown-record", "shop-teardown-hold")


@pytest.mark.parametrize("given", [bool, pulumi.Output.from_input])
def test_deletion_protection_is_a_protected_gate_after_the_whole_cluster_that_stays_when_it_is_off(given):
    def build(is_on):
        fields = {"version": "1.34", "node_pools": TWO_POOLS, "oidc_provider": True, "addons": {"adot": {}}}
        return register(lambda: firstup.EksCluster("shop", deletion_protection=given(is_on), **fields).outputs)

    graph = build(True)
    gate = graph["shop-deletion-protection"]
    assert gate.request.protect
    assert {one.urn for one in graph.resources.values() if one.request.custom} == {gate.urn, *gate.request.dependencies}
    idle = build(False)["shop-deletion-protection"].request
    assert (idle.protect, list(idle.dependencies)) == (False, [])


def test_the_log_group_comes_first_and_has_the_clusters_name(eks):
    graph = eks(logs={"retention_days": 30, "types": ["api", "controllerManager"]})
    assert graph.waits("Cluster:shop", "LogGroup:shop")
    assert graph["LogGroup:shop"].inputs["name"] == f"/aws/eks/{graph['Cluster:shop'].inputs['name']}/cluster"
    assert graph["Cluster:shop"].inputs["enabledClusterLogTypes"] == ["api", "controllerManager"]


def test_on_fargate_coredns_follows_its_profile_and_roles_use_irsa(eks):
    graph = eks(
        node_pools={},
        fargate_profiles={"apps": {"selectors": ["shop-*"]}, "core": {"selectors": ["kube-system"]}},
        addons={"aws-load-balancer-controller": {}},
    )
    assert graph.waits("Addon:shop-coredns", "FargateProfile:shop-core", "Route:shop-private-0")
    assert not graph.waits("Addon:shop-coredns", "FargateProfile:shop-apps")
    assert [one.name for one in graph.all("Addon") if one.request.custom] == ["shop-coredns"]
    assert graph.waits("Release:shop-aws-load-balancer-controller", "OpenIdConnectProvider:shop")
    assert not graph.all("PodIdentityAssociation")


def test_auto_mode_takes_the_edges_of_a_pool_and_installs_nothing(eks):
    graph = eks(node_pools={}, auto_mode=True)
    assert graph.waits("Cluster:shop", "shop-auto-node-AmazonEKSWorkerNodeMinimalPolicy")
    assert graph.waits("shop-api", "Route:shop-private-0")
    assert not graph.waits("Cluster:shop", "NatGateway:shop-nat-0")
    ungated = eks(node_pools={}, auto_mode=True, endpoint={"public": False, "reachable": False})
    assert ungated.waits("Cluster:shop", "Route:shop-private-0")
    assert not graph.all("Addon")
    inputs = graph["Cluster:shop"].inputs
    assert inputs["computeConfig"]["enabled"]
    assert inputs["storageConfig"]["blockStorage"]["enabled"]
    assert inputs["kubernetesNetworkConfig"]["elasticLoadBalancing"]["enabled"]


def test_an_unreachable_endpoint_is_gated_on_the_cloud_alone(eks):
    graph = eks(endpoint={"public": False, "reachable": False})
    assert {gate.inputs["kind"] for gate in graph.all("Gate")}.isdisjoint({"api", "nodes", "workload"})
    for gate in ("shop-teardown-hold", "shop-teardown", "shop-teardown-record"):
        assert not graph[gate].inputs["condition"]["askCluster"]
    assert graph.waits("Addon:shop-coredns", "NodeGroup:shop-system")
    assert graph.waits("NodeGroup:shop-system", "Addon:shop-vpc-cni")


def test_the_parts_work_alone_on_a_users_own_cluster():
    def program():
        cluster = aws.eks.Cluster("own", role_arn="arn", vpc_config={"subnet_ids": ["subnet-a", "subnet-b"]})
        cni = firstup.Addon("vpc-cni", cluster=cluster)
        pool = firstup.EksNodePool("work", cluster=cluster, size=1, wait_for=cni.installed)
        firstup.Addon("dns", addon="coredns", cluster=cluster, wait_for=pool.ready)
        firstup.Addon("cert-manager", cluster=cluster, opts=pulumi.ResourceOptions(depends_on=[pool]))
        firstup.ApiGate("api", cluster=firstup.eks_access(cluster))

    graph = register(program)
    assert graph.waits("Gate:dns", "Addon:dns", "work-nodes", "Addon:vpc-cni", "own")
    assert graph.waits("Release:cert-manager", "cert-manager-api", "work-nodes")
    assert graph.waits("api", "own")
    assert graph["NodeGroup:work"].inputs["subnetIds"] == ["subnet-a", "subnet-b"]


def test_two_clusters_share_one_network():
    def program():
        network = firstup.AwsNetwork("shared", zone_count=2)
        for name in ("blue", "green"):
            firstup.EksCluster(name, version="1.34", network=network, node_pools={"a": {}})

    graph = register(program)
    assert len(graph.all("Vpc")) == 1
    assert graph.waits("NodeGroup:green-a", "Route:shared-private-1")
    assert not graph.waits("Cluster:green", "Cluster:blue")
