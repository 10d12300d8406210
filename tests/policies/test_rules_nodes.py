"""Rules about nodes: what must come before them, and what after."""

import pytest

from tests.policies.recording import expect, report_on

SHOP = 'c = eks("shop"); p = provider_for(c); on = lambda *r: after(*r, provider=p)\n'
WORKERS = SHOP + 'w = node_group("w", c)\n'
GPU = SHOP + 'gpu = node_group("gpu", c, taints=[{"key": "gpu", "value": "a10", "effect": "NO_SCHEDULE"}])\n'
BARE = 'c = eks("shop", bootstrap_self_managed_addons=False); p = provider_for(c)\n'
FLEET = """
def fleet(name, user_data=None, size=2, opts=None, **args):
    t = aws.ec2.LaunchTemplate(name + "-t", user_data=user_data)
    return aws.autoscaling.Group(name, min_size=size, max_size=5, launch_template={"id": t.id}, opts=opts, **args)
"""
JOINS = 'pulumi.Output.concat("/etc/eks/bootstrap.sh ", c.name)'
FARGATE = """f = aws.eks.FargateProfile("f", cluster_name=c.name, pod_execution_role_arn="arn:r", selectors=[{}])\n"""
KAPSULE = 'c = kapsule("shop")\n'
NAMESPACE = '\nk8s.core.v1.Namespace("n", opts=after(provider=p))'
TOLERATION = '{"key": "gpu", "operator": "Equal", "value": "a10", "effect": "NoSchedule"}'
NETWORK = """
vpc = aws.ec2.Vpc("vpc")
def subnet(name, **route):
    s = aws.ec2.Subnet(name, vpc_id=vpc.id)
    t = aws.ec2.RouteTable(name + "-table", vpc_id=vpc.id)
    a = aws.ec2.RouteTableAssociation(name + "-link", subnet_id=s.id, route_table_id=t.id)
    r = route and aws.ec2.Route(name + "-route", route_table_id=t.id, destination_cidr_block="0.0.0.0/0", **route)
    return s, [a, r]
outer, public = subnet("outer", gateway_id="igw-1")
inner, private = subnet("inner", nat_gateway_id=aws.ec2.NatGateway("nat", subnet_id=outer.id).id)
"""
ROLE = """
r = role("r", **globals().get("role_args", {}))
attach = lambda policy: aws.iam.RolePolicyAttachment("a", role=r.name, policy_arn="arn:aws:iam::aws:policy/" + policy)
"""

QUIET = {
    "daemon add-ons": WORKERS + '[addon(n, c) for n in ("vpc-cni", "kube-proxy", "eks-pod-identity-agent")]',
    "daemon set": WORKERS + 'k8s.apps.v1.DaemonSet("d", spec={"selector": {}, "template": {}}, opts=on())',
    "charts without pods": WORKERS + 'release("karpenter-crd", on()); release("aws-for-fluent-bit", on())',
    "skipAwait on a release": WORKERS + 'release("redis", on(), skip_await=True)',
    "skipAwait on a workload": WORKERS + 'deployment("d", on(), {"annotations": {"pulumi.com/skipAwait": "true"}})',
    "no replicas": WORKERS + 'deployment("d", on(), replicas=0)',
    "auto mode beside a group": 'c = eks("a", compute_config={"enabled": True}); node_group("w", c); addon("adot", c)',
    "compute elsewhere": SHOP + 'addon("coredns", c)',
    "cluster elsewhere": 'node_group("w", "theirs"); addon("coredns", "theirs")',
    "cluster read": 'c = aws.eks.Cluster.get("c", "theirs"); node_group("w", c); addon("coredns", c)',
    "one pool of two": WORKERS + 'node_group("x", c); addon("coredns", c, after(w))',
    "edge on the provider": WORKERS + 'deployment("d", after(provider=provider_for(c, after(w), label="late")))',
    "edge on an outer component": WORKERS
    + 'addon("coredns", c, after(parent=ResourceGroup("in", after(parent=ResourceGroup("out", after(w))))))',
    "edge to a component": SHOP
    + 'g = ResourceGroup("g"); node_group("w", c, after(parent=g)); addon("adot", c, after(g))',
    "child of the pool": WORKERS + 'addon("coredns", c, after(parent=w))',
    "name through the pool": WORKERS + 'addon("coredns", w.cluster_name)',
    "tolerated by a pod": GPU + f'deployment("d", on(gpu), tolerations=[{TOLERATION}])',
    "tolerated in values": GPU
    + 'release("redis", on(gpu), values={"master": {"tolerations": [{"operator": "Exists"}]}})',
    "tolerated in JSON": GPU
    + f'addon("coredns", c, after(gpu), configuration_values=json.dumps({{"tolerations": [{TOLERATION}]}}))',
    "tolerated in YAML": GPU
    + 'addon("coredns", c, after(gpu), configuration_values="tolerations:\\n- operator: Exists")',
    "tolerations in a file": GPU + 'release("redis", on(gpu), value_yaml_files=[pulumi.StringAsset("")])',
    "secret values": GPU + f'release("redis", on(gpu), values=pulumi.Output.secret({{"tolerations": [{TOLERATION}]}}))',
    **{
        f"taint {key}": SHOP
        + f'addon("coredns", c, after(node_group("w", c, taints=[{{"key": "{key}", "effect": "{effect}"}}])))'
        for key, effect in [
            ("soft", "PREFER_NO_SCHEDULE"),
            ("CriticalAddonsOnly", "NO_SCHEDULE"),
            ("node.cilium.io/agent-not-ready", "NO_EXECUTE"),
        ]
    },
    "an autoscaler may add nodes": GPU + 'deployment("d", on(release("karpenter", on(), skip_await=True)))',
    "after a Karpenter pool": WORKERS + 'deployment("d", on(custom("np", "karpenter.sh/v1", "NodePool", on())))',
    "after an autoscaling group": WORKERS + FLEET + f'addon("coredns", c, after(fleet("f", {JOINS})))',
    "after machines that may join": WORKERS + FLEET + 'addon("coredns", c, after(fleet("f", opts=after(c))))',
    "unrelated autoscaling group": SHOP + FLEET + 'fleet("bastion"); addon("coredns", c)',
    "after Fargate": SHOP + FARGATE.format('{"namespace": "kube-*"}') + 'addon("coredns", c, after(f))',
    "CNI beside the nodes": BARE + 'node_group("w", c); release("cilium", after(provider=p))',
    "CNI after bootstrapped nodes": WORKERS + 'addon("vpc-cni", c, after(w))',
    "CNI after self-managed nodes": BARE + FLEET + f'addon("vpc-cni", c, after(fleet("f", {JOINS})))',
    "CNI after an empty group": BARE + 'addon("vpc-cni", c, after(node_group("w", c, size=0)))',
    "chained CNI": BARE + 'release("cilium", after(node_group("w", c, after(addon("vpc-cni", c))), provider=p))',
    "Kosmos": 'c = kapsule("k", type="multicloud"); kapsule_pool("w", c); p = provider_for(c)' + NAMESPACE,
    "Kapsule pool elsewhere": KAPSULE + "p = provider_for(c)" + NAMESPACE,
    "Kapsule read through its pool": KAPSULE
    + 'p = provider_for(scaleway.kubernetes.Cluster.get("again", kapsule_pool("w", c).cluster_id))'
    + NAMESPACE,
    "a wait after a hasty pool": KAPSULE
    + 'w = kapsule_pool("w", c, wait_for_pool_ready=False)\n'
    + 'p = provider_for(c, after(local.Command("wait", create="./wait", opts=after(w))))'
    + NAMESPACE,
    "gateway on another network": """
        c = kapsule("shop", private_network_id=scaleway.network.PrivateNetwork("ours").id)
        scaleway.network.GatewayNetwork("g", gateway_id="g", private_network_id=scaleway.network.PrivateNetwork("b").id)
        kapsule_pool("w", c, public_ip_disabled=True)
    """,
    "routes before the cluster": NETWORK + 'node_group("w", eks("c", after(*public, *private)), subnet_ids=[inner.id])',
    "endpoints only": NETWORK + 'node_group("w", eks("c"), subnet_ids=[subnet("closed")[0].id])',
    "optional policy": ROLE + 'attach("AmazonSSMManagedInstanceCore"); node_group("w", eks("c"), node_role_arn=r.arn)',
    "policy before the cluster": ROLE
    + 'node_group("w", eks("c", after(attach("AmazonEKS_CNI_Policy"))), node_role_arn=r.arn)',
    "policy of another role": ROLE
    + 'attach("AmazonEKS_CNI_Policy"); node_group("w", eks("c"), node_role_arn=role("o").arn)',
    "policy on the role too": 'role_args = {"managed_policy_arns": ["arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"]}'
    + ROLE
    + 'attach("AmazonEKSClusterPolicy"); eks("c", role_arn=r.arn)',
}

RACY = {
    "unknown add-on": (WORKERS + 'addon("vendor_agent", c)', "addon-before-nodes vendor_agent -> w"),
    "job": (WORKERS + 'k8s.batch.v1.Job("j", opts=on())', "addon-before-nodes j -> w"),
    "atomic release": (WORKERS + 'release("r", on(), skip_await=True, atomic=True)', "addon-before-nodes r -> w"),
    "the other cluster's pool": (
        WORKERS + 'b = eks("b"); node_group("bw", b); addon("coredns", b, after(w)); addon("adot", c, after(w))',
        "addon-before-nodes coredns -> bw",
    ),
    "secret kubeconfig": (
        WORKERS + 'deployment("d", after(provider=k8s.Provider("s", '
        'kubeconfig=pulumi.Output.secret(kubeconfig_of(c)))))',
        "addon-before-nodes d -> w",
    ),
    "empty pool": (WORKERS + 'addon("adot", c, after(node_group("z", c, size=0)))', "addon-before-nodes adot -> w"),
    "wrong toleration": (
        GPU + 'node_group("w", c); deployment("d", on(gpu), tolerations=[{"key": "gpu", "value": "h100"}])',
        "addon-before-nodes d -> w",
    ),
    "a gate on a tainted pool": (
        GPU + 'node_group("w", c); g = firstup.NodesGate("g", kubeconfig=kubeconfig_of(c), opts=after(gpu))\n'
        'addon("coredns", c, after(g))',
        "addon-before-nodes coredns -> w",
    ),
    "no pool fits": (GPU + 'addon("coredns", c, after(gpu))', "addon-before-nodes coredns"),
    "node selector": (
        WORKERS + 'node_group("db", c, labels={"tier": "db"}); deployment("d", on(w), node_selector={"tier": "db"})',
        "addon-before-nodes d -> db",
    ),
    "group by boot script": (SHOP + FLEET + f'fleet("f", {JOINS}); addon("adot", c)', "addon-before-nodes adot -> f"),
    "group by tag": (
        SHOP
        + FLEET
        + 'key = pulumi.Output.concat("kubernetes.io/cluster/", c.name)\n'
        + 'fleet("f", tags=[{"key": key, "value": "owned", "propagate_at_launch": True}]); addon("adot", c)',
        "addon-before-nodes adot -> f",
    ),
    "Fargate for another namespace": (
        WORKERS + FARGATE.format('{"namespace": "jobs"}') + 'addon("coredns", c, after(f))',
        "addon-before-nodes coredns -> w",
    ),
    "nodes after an awaited CNI": (
        BARE + 'node_group("w", c, after(release("cilium", after(provider=p))))',
        "addon-before-nodes cilium",
    ),
    "Kapsule taint in a tag": (
        KAPSULE
        + 't = kapsule_pool("t", c, tags=["taint=db=yes:NoSchedule"]); kapsule_pool("w", c)\n'
        + 'deployment("d", after(provider=provider_for(c, after(t))))',
        "addon-before-nodes d -> w",
    ),
    **{
        f"CNI as {chart}": (
            BARE + f'release("net", after(provider=provider_for(c, after(node_group("w", c)), label="q")), "{chart}")',
            "cni-after-nodes net",
        )
        for chart in ("oci://registry.test/charts/cilium:1.18.0", "./vendor/tigera-operator/",
        "https://c.test/cilium-1.18.0.tgz")
    },
    "deprecated Scaleway tokens": (
        'c = scaleway.KubernetesCluster("k", version="1.34.1", cni="cilium", delete_additional_resources=True)\n'
        'scaleway.KubernetesNodePool("w", cluster_id=c.id, node_type="PRO2-S", size=1); p = provider_for(c)'
        + NAMESPACE,
        "api-before-pool n -> w",
    ),
    "only an empty Kapsule pool": (
        KAPSULE + 'kapsule_pool("w", c); p = provider_for(c, after(kapsule_pool("z", c, size=0)))' + NAMESPACE,
        "api-before-pool n -> w",
    ),
    "hasty pool": (
        KAPSULE + 'p = provider_for(c, after(kapsule_pool("w", c, wait_for_pool_ready=False)))' + NAMESPACE,
        "api-before-pool n",
    ),
    "gateway on a network made elsewhere": (
        'scaleway.network.GatewayNetwork("g", gateway_id="g", private_network_id="fr-par/1234")\n'
        'kapsule_pool("w", kapsule("k", private_network_id="1234"), public_ip_disabled=True)',
        "pool-before-gateway w -> g",
    ),
    "the NAT gateway's own way out": (
        NETWORK + 'node_group("w", eks("c"), after(*private), subnet_ids=[inner.id])',
        "nodes-before-egress w -> outer-link -> outer-route",
    ),
    "auto mode egress": (
        NETWORK + 'eks("c", after(*public), compute_config={"enabled": True}, vpc_config={"subnet_ids": [inner.id]})',
        "nodes-before-egress c -> inner-link -> inner-route",
    ),
    "cluster role": (ROLE + 'attach("AmazonEKSClusterPolicy"); eks("c", role_arn=r.arn)',
    "role-used-before-policy c -> a"),
}  # fmt: skip


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", QUIET)
def test_a_correct_program_draws_nothing(name):
    expect(QUIET[name])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", RACY)
def test_a_race_is_found(name):
    expect(*RACY[name])


def test_the_message_tells_a_stall_from_a_certain_failure():
    def message(program):
        (finding,) = report_on(program).findings
        return finding.message

    assert "may stall" in message(WORKERS + 'addon("coredns", c)')
    assert "certain to fail" in message(GPU + 'addon("coredns", c, after(gpu))')
    deadlock = message(SHOP + 'node_group("w", c, after(addon("coredns", c)))')
    assert "certain to fail" in deadlock
    assert 'Break the path aws:eks:NodeGroup "w" -> aws:eks:Addon "coredns"' in deadlock
