"""Clusters of GKE, AKS, DigitalOcean, Linode, Civo and aws-native, and of kinds that the pack does not know."""

import pytest

from firstup_policies.stack.clouds import CLOUDS
from tests.policies.recording import VIEWS, expect, report_on

GKE, AKS, NATIVE_AKS, DOKS, LKE, CIVO = CLOUDS
TAINT = {"key": "system", "value": "yes", "effect": "NoSchedule"}
API = 'p = k8s.Provider("p", kubeconfig=c.id.apply(str))\n'
NEEDS_POOL = "addon-before-nodes app -> w"


def program(cloud, cluster, pool=None, edge=""):
    return (
        f'c = raw({cloud.cluster!r}, "c", **{cluster!r})\n'
        f'w = raw({cloud.pool!r}, "w", {cloud.cluster_input}=c.id, **{pool or {}!r})\n'
        f'{API}release("app", after({edge}provider=p))'
    )


@pytest.mark.parametrize(
    ("cloud", "cluster"),
    [
        (GKE, {"removeDefaultNodePool": True, "initialNodeCount": 1}),
        (GKE, {"nodePools": [{"nodeCount": 1, "nodeConfig": {"taints": [TAINT | {"effect": "NO_SCHEDULE"}]}}]}),
        (AKS, {"defaultNodePool": {"nodeCount": 1, "onlyCriticalAddonsEnabled": True}}),
        (NATIVE_AKS, {"agentPoolProfiles": [{"count": 1, "nodeTaints": ["CriticalAddonsOnly=true:NoSchedule"]}]}),
        (DOKS, {"nodePool": {"nodeCount": 1, "taints": [TAINT]}}),
        (LKE, {"label": "c"}),
        (CIVO, {"pools": {"nodeCount": 1, "taints": [TAINT]}}),
    ],
)
def test_a_release_waits_for_the_pool_if_the_clusters_own_nodes_cannot_run_it(cloud, cluster):
    expect(program(cloud, cluster), NEEDS_POOL)
    expect(program(cloud, cluster, edge="w, "))


@pytest.mark.parametrize(
    ("cloud", "cluster"),
    [
        (GKE, {"initialNodeCount": 1}),
        (GKE, {"removeDefaultNodePool": True, "clusterAutoscaling": {"enabled": True}}),
        (GKE, {"enableAutopilot": True}),
        (AKS, {"defaultNodePool": {"nodeCount": 1}}),
        (AKS, {"defaultNodePool": {"onlyCriticalAddonsEnabled": True}, "nodeProvisioningProfile": {"mode": "Auto"}}),
        (NATIVE_AKS, {"agentPoolProfiles": [{"count": 1}]}),
        (DOKS, {"nodePool": {"nodeCount": 1}}),
        (LKE, {"pools": [{"count": 3}]}),
        (CIVO, {"pools": {"nodeCount": 1}}),
    ],
)
def test_a_cluster_that_brings_its_own_nodes_needs_no_edge(cloud, cluster):
    expect(program(cloud, cluster))


def test_an_empty_pool_counts_only_if_its_cloud_grows_it():
    bare = {"removeDefaultNodePool": True}
    expect(program(GKE, bare, {"nodeCount": 0}, "w, "), "addon-before-nodes app")
    expect(program(GKE, bare, {"initialNodeCount": 0, "autoscaling": {"maxNodeCount": 3}}, "w, "))


def test_a_pool_that_names_its_cluster_by_a_string():
    named = f'raw({GKE.cluster!r}, "c", name="shop"); raw({GKE.pool!r}, "w", cluster="shop")'
    expect(named, "cluster-named-by-string w -> c")
    assert "Set cluster from the `name` output" in report_on(named).findings[0].fix


def test_aws_native_is_read_like_aws():
    native = """
        s = raw("aws-native:ec2:Subnet", "s", vpcId="vpc-1")
        link = raw("aws-native:ec2:SubnetRouteTableAssociation", "link", subnetId=s.id, routeTableId="rtb-1")
        out = raw("aws-native:ec2:Route", "out", routeTableId="rtb-1", destinationCidrBlock="0.0.0.0/0", gatewayId="g")
        c = raw("aws-native:eks:Cluster", "c", resourcesVpcConfig={"subnetIds": [s.id]})
        w = raw("aws-native:eks:Nodegroup", "w", clusterName=c.id, subnets=[s.id])
        raw("aws-native:eks:Addon", "dns", clusterName=c.id, addonName="coredns")
    """
    expect(native, "addon-before-nodes dns -> w", "nodes-before-egress w -> link -> out")
    assert report_on(native).findings[0].subject == 'aws-native:eks:Addon "dns"'


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ('c = raw("vultr:index/kubernetes:Kubernetes", "c")\n' + API, "a kind of cluster that the pack does not know"),
        (
            'own = kapsule("own"); kapsule_pool("w", own); c = scaleway.kubernetes.Cluster.get("c", own.id)\n' + API,
            'may be scaleway:kubernetes:Cluster "own" read again',
        ),
        (
            'c = eks("c"); p = provider_for(c); ResourceGroup("shop", token="kubernetes:helm.sh/v3:Chart")\n',
            'Nothing inside kubernetes:helm.sh/v3:Chart "shop" was checked',
        ),
    ],
)
def test_what_cannot_be_seen_gets_a_notice(setup, words, view):
    report = report_on(setup + 'release("app", after(provider=p))', view)
    assert report.findings == []
    assert [words in notice.message for notice in report.notices] == [True]


def test_the_report_says_what_it_saw():
    assert report_on(program(LKE, {})).clusters == ('linode:index:LkeCluster "c", with 1 pool, 0 add-ons and 1 object',)
