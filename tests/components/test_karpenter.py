"""What `karpenter: {}` makes, and in which order."""

import json

import pytest

import firstup
from firstup import ConfigError
from firstup._support.status import Ready, Waiting
from firstup.addons.gates.karpenter import claims_status
from tests.support.mocked import register

TAINTED = {"system": {"taints": ["CriticalAddonsOnly:NoSchedule"]}}
RELEASE, POOL = "Release:shop-karpenter", "shop-karpenter-pools-nodepool-default-default"
CLASS = "shop-karpenter-classes-ec2nodeclass-default-default"


@pytest.fixture
def karpenter(eks):
    return lambda cluster=None, others=None, **keys: eks(**cluster or {}, addons={"karpenter": keys, **(others or {})})


def test_a_destroy_ends_the_nodes_before_all_that_they_and_their_controller_need(karpenter):
    graph = karpenter()
    assert graph.waits(POOL, "shop-karpenter-nodes-drained")
    assert graph.waits("shop-karpenter-nodes-drained", "shop-karpenter-nodes-ended")
    assert graph.waits("shop-karpenter-nodes-ended", CLASS)
    assert graph.waits(CLASS, "Gate:shop-karpenter")
    assert graph.waits(
        RELEASE,
        *("AccessEntry:shop-karpenter-node", "InstanceProfile:shop-karpenter-node", "QueuePolicy:shop-karpenter"),
        *("EventTarget:shop-karpenter-ec2", "EventTarget:shop-karpenter-health", "RolePolicy:shop-karpenter"),
        *("shop-karpenter-node-AmazonEKS_CNI_Policy", "shop-karpenter-identity", "Gate:shop-coredns"),
    )
    assert graph.waits("shop-teardown-hold", POOL)
    assert graph["Gate:shop-teardown"].inputs["condition"]["ownNodePools"] == ["default"]
    assert graph["shop-karpenter-nodes-drained"].request.deletedWith == graph["Cluster:shop"].urn
    assert not graph["shop-karpenter-nodes-ended"].request.deletedWith


def test_on_fargate_it_has_irsa_and_its_nodes_still_get_a_cni(karpenter):
    graph = karpenter({"node_pools": {}, "fargate_profiles": {"system": {"selectors": ["kube-system"]}}})
    values = graph[RELEASE].inputs["values"]
    assert list(values["serviceAccount"]["annotations"]) == ["eks.amazonaws.com/role-arn"]
    assert values["settings"]["clusterName"] == "shop-dev"
    assert values["settings"]["interruptionQueue"] == "shop-karpenter"
    assert graph.waits(RELEASE, "Addon:shop-vpc-cni", "Addon:shop-kube-proxy", "FargateProfile:shop-system")
    assert graph.waits(RELEASE, "shop-interfaces", "Route:shop-private-0")


def test_addons_that_no_pool_can_run_wait_for_its_node_pool(karpenter):
    others = {"aws-load-balancer-controller": {}, "cert-manager": {}}
    tainted, plain = karpenter({"node_pools": TAINTED}, others), karpenter(None, others)
    assert tainted.waits("Release:shop-aws-load-balancer-controller", POOL)
    assert tainted.waits("Release:shop-cert-manager", POOL)
    assert not plain.waits("Release:shop-cert-manager", POOL)


def test_one_node_gets_one_replica(karpenter):
    assert karpenter({"node_pools": {"system": {"size": 1}}})[RELEASE].inputs["values"]["replicas"] == 1
    assert "replicas" not in karpenter()[RELEASE].inputs["values"]


def test_a_pool_is_laid_over_the_defaults(karpenter):
    own = [{"key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": ["g5"]}]
    own += [{"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot"]}]
    gpu = {"template": {"spec": {"requirements": own, "nodeClassRef": {"name": "rocket"}}}, "limits": {"cpu": 8}}
    rocket = {"amiSelectorTerms": [{"alias": "bottlerocket@v1.50.0"}], "tags": {"class": "rocket"}}
    graph = karpenter(
        {"tags": {"team": "a"}}, node_pools={"default": False, "gpu": gpu}, node_classes={"rocket": rocket}
    )
    (pool,) = (one.inputs["spec"] for one in graph.all("NodePool") if one.request.custom)
    spec = pool["template"]["spec"]
    assert [one["key"] for one in spec["requirements"][:2]] == ["kubernetes.io/os", "kubernetes.io/arch"]
    assert (spec["requirements"][2:], pool["limits"]) == (own, {"cpu": 8})
    assert spec["nodeClassRef"] == {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "rocket"}
    made = graph["shop-karpenter-classes-ec2nodeclass-default-rocket"].inputs["spec"]
    assert made["tags"] == {"team": "a", "class": "rocket"}
    assert [(one["deviceName"], one["ebs"]["encrypted"]) for one in made["blockDeviceMappings"]] == [
        ("/dev/xvda", True),
        ("/dev/xvdb", True),
    ]


def test_only_the_private_subnets_and_the_clusters_group_get_the_discovery_tag(karpenter):
    graph = karpenter()
    tagged = {one.name for one in graph.all("Subnet") if one.inputs["tags"].get("karpenter.sh/discovery") == "shop-dev"}
    assert tagged == {f"shop-private-{index}" for index in range(3)}
    assert graph["shop-karpenter-discovery"].inputs["resourceId"] == "sg-own"


def test_the_controller_can_end_and_tag_only_this_clusters_instances(karpenter):
    statements = json.loads(karpenter()["RolePolicy:shop-karpenter"].inputs["policy"])["Statement"]
    changing = [one for one in statements if {"ec2:TerminateInstances", "ec2:CreateTags"} & set(one["Action"])]
    assert len(changing) == 3
    assert all("Tag/kubernetes.io/cluster/shop-dev" in json.dumps(one["Condition"]["StringEquals"]) for one in changing)
    assert [one["Resource"].rpartition("/")[2] for one in statements if "iam:PassRole" in one["Action"]] == [
        "shop-karpenter-node"
    ]


def test_it_works_alone_on_a_cluster_of_another_stack():
    graph = register(
        lambda: firstup.ExistingCluster("shop", eks_cluster_name="shared", addons={"karpenter": {}}).outputs
    )
    assert graph[CLASS].inputs["spec"]["subnetSelectorTerms"] == [{"id": "subnet-a"}, {"id": "subnet-b"}]
    assert graph.result["karpenter_queue_name"] == "shop-karpenter"


@pytest.mark.parametrize(
    ("cluster", "keys", "message"),
    [
        (
            {"node_pools": {}, "auto_mode": True},
            {},
            "no pool can run .*: `Auto Mode` starts its nodes on demand|coredns",
        ),
        ({"node_pools": {"a": {"taints": ["own"]}}}, {}, "no pool can run coredns"),
        ({"authentication_mode": "CONFIG_MAP"}, {}, "rules out the access entry"),
        ({}, {"node_pools": {"a": {"requirements": []}}}, "node_pools.a.requirements: .* under `template.spec`"),
        ({}, {"node_pools": {"a": {"template": {"spec": {"taints": ["a=b"]}}}}}, "taints: must be a list in which"),
        ({}, {"node_classes": {"default": False}}, "node_pools.default: uses the node class `default`"),
        ({}, {"node_classes": {"a": {"spec": {}}}}, "node_classes.a.spec: is not part"),
        ({}, {"owner": "external"}, "preset: is required when another tool"),
        ({}, {"chart": "oci://a.test/karpenter", "node_pools": {}}, "node_pools: applies only to .*preset: true"),
    ],
)
def test_what_could_not_work_is_refused(karpenter, cluster, keys, message):
    with pytest.raises(ConfigError, match=message):
        karpenter(cluster, **keys)


def test_the_gate_says_whether_a_node_is_held_or_forgotten():
    claim = {"metadata": {"name": "gpu-x", "labels": {"karpenter.sh/nodepool": "gpu"}}}
    leaving = {"metadata": {**claim["metadata"], "deletionTimestamp": "2026-01-01T00:00:00Z"}}
    assert isinstance(claims_status([]), Ready)
    assert isinstance(status := claims_status([claim]), Waiting)
    assert "NodePool gpu" in status.cause
    assert "disruption budget" in claims_status([leaving]).cause
