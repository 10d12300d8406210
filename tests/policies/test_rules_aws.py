"""Rules about what nodes and pods need from AWS: a pod network, DNS, roles, routes and access."""

import pytest

from tests.policies.recording import expect
from tests.policies.test_rules_nodes import BARE, JOINS, NETWORK, ROLE, SHOP

ON = SHOP + 'w = node_group("w", c); on = lambda *r: after(w, *r, provider=p)\n'
PARKED = """
spec = {"template": {"spec": {"node_selector": {"example.com/aws-node": "never"}}}}
park = lambda *r: k8s.apps.v1.DaemonSetPatch("park", metadata={"name": "aws-node"}, spec=spec, opts=on(*r))
delete = lambda: local.Command("del", create="kubectl -n kube-system delete ds aws-node", opts=after(c))
"""
DNS = BARE + 'w = node_group("w", c); dns = addon("coredns", c, after(w)); on = lambda *r: after(w, *r, provider=p)\n'
IRSA = (
    ON
    + ROLE
    + """
a = attach("AmazonS3FullAccess"); notes = {"eks.amazonaws.com/role-arn": r.arn}
account = lambda kind: kind("sa", metadata={"name": "web", "annotations": notes}, opts=on())
"""
)
NODE_ROLE = (
    SHOP + ROLE + 'a = attach("AmazonEKSWorkerNodePolicy"); profile = aws.iam.InstanceProfile("i", role=r.name)\n'
)
IN = 'node_group("w", eks("c"), subnet_ids=[{}.id])'
AUTO = NETWORK + 'c = eks("c", compute_config={"enabled": True}, vpc_config={"subnet_ids": [inner.id]})\n'
MAIN = 'vpc = aws.ec2.Vpc("vpc"); s = aws.ec2.Subnet("s", vpc_id=vpc.id)\n'
ENTRY = (
    SHOP
    + 'r = role("r"); entry = lambda name, arn: aws.eks.AccessEntry(name, cluster_name=c.name, principal_arn=arn)\n'
)
PRIVATE = """
def private(ingress=None, public=False, **rule):
    g = aws.ec2.SecurityGroup("g", ingress=ingress)
    c = eks("c", vpc_config={"subnet_ids": ["a"], "security_group_ids": [g.id], "endpoint_public_access": public})
    rule = {"protocol": "tcp", "from_port": 443, "to_port": 443, "cidr_blocks": ["10.0.0.0/8"]} | rule
    aws.ec2.SecurityGroupRule("vpn", type="ingress", security_group_id=g.id, **rule)
    k8s.core.v1.Namespace("n", opts=after(provider=provider_for(c)))
"""
CLASS = """
k = custom("class", "karpenter.k8s.aws/v1", "EC2NodeClass", on(), metadata={"name": "standard"})
spec = lambda name: {"template": {"spec": {"nodeClassRef": {"name": name}}}}
pool = lambda name, *r: custom("burst", "karpenter.sh/v1", "NodePool", on(*r), spec=spec(name))
"""

QUIET = {
    "a CNI beside nodes without aws-node": SHOP
    + PARKED
    + 'x = park(); release("cilium", on(x)); node_group("w", c, after(x))',
    "a CNI beside nodes after a delete": SHOP + PARKED + 'x = delete(); release("calico", on(x)); node_group("w", c)',
    "a CNI that takes over running nodes": ON + PARKED + 'release("cilium", on(park()))',
    "Auto Mode's pods after the routes": AUTO + 'addon("metrics-server", c, after(*private, *public))',
    "after DNS": DNS + 'release("argo-cd", on(dns))',
    "ready without DNS": DNS + 'release("cert-manager", on()); deployment("web", on())',
    "a managed add-on beside DNS": DNS + 'addon("aws-ebs-csi-driver", c, after(w))',
    "the node's resolver": DNS + 'release("karpenter", on(), values={"dnsPolicy": "Default"})',
    "after the role's policy": IRSA + 'release("dns", on(a), values={"serviceAccount": {"annotations": notes}})',
    "another account": IRSA
    + 'account(k8s.core.v1.ServiceAccount); deployment("d", on(), service_account_name="other")',
    "a bastion": SHOP + ROLE + 'attach("AmazonEKSClusterPolicy"); profile = aws.iam.InstanceProfile("i", role=r.name)\n'
    'machine("m", iam_instance_profile=profile.name, user_data=c.name)',
    "entries of two roles": ENTRY + 'entry("a", r.arn); entry("b", role("o").arn)',
    "a pool after its role's entry": ENTRY + 'node_group("w", c, after(entry("a", r.arn)), node_role_arn=r.arn)',
    "a public endpoint": PRIVATE + "private(public=True)",
    "another port": PRIVATE + "private(from_port=22, to_port=22)",
    "a rule for nodes": PRIVATE + 'private(cidr_blocks=None, source_security_group_id="sg-1")',
    "an inline rule": PRIVATE
    + 'private([{"protocol": "-1", "from_port": 0, "to_port": 0, "cidr_blocks": ["10.0.0.0/8"]}])',
    "after its class": ON + CLASS + 'pool("standard", k)',
    "another stack's class": ON + CLASS + 'pool("other")',
    "endpoints beside a way out": NETWORK + 'aws.ec2.VpcEndpoint("e", vpc_id=vpc.id, service_name="x.s3")\n'
    'node_group("w", eks("c", after(*public, *private)), subnet_ids=[inner.id])',
}
RACY = {
    "a CNI after nodes without aws-node": (
        SHOP + PARKED + 'release("cilium", on(node_group("w", c, after(park()))))',
        "cni-after-nodes cilium",
    ),
    "a chart beside DNS": (DNS + 'release("shop", on())', "pod-before-dns shop -> coredns"),
    "a job beside DNS": (DNS + 'k8s.batch.v1.Job("j", opts=on())', "pod-before-dns j -> coredns"),
    "a role in the values": (
        IRSA + 'release("dns", on(), values={"controller": {"serviceAccount": {"annotations": notes}}})',
        "role-used-before-policy dns -> a",
    ),
    "a role on the account": (
        IRSA + 'deployment("d", on(account(k8s.core.v1.ServiceAccount)), service_account_name="web")',
        "role-used-before-policy d -> a",
    ),
    "the issuer": (
        IRSA + 'aws.iam.OpenIdConnectProvider("oidc", url=c.endpoint, client_id_lists=["sts"])\n'
        'deployment("d", on(a, account(k8s.core.v1.ServiceAccount)), service_account_name="web")',
        "role-used-before-policy d -> oidc",
    ),
    "a patched account": (
        IRSA + 'account(k8s.core.v1.ServiceAccountPatch); deployment("d", on(a), service_account_name="web")',
        "pod-before-identity d -> sa",
    ),
    "an identity on another stack's cluster": (
        'pod_identity("id", "shop", "default", "web"); p = k8s.Provider("p", kubeconfig="server: https://a.test")\n'
        'deployment("d", after(provider=p), service_account_name="web")',
        "pod-before-identity d -> id",
    ),
    "a plain instance as a node": (
        NODE_ROLE + f'machine("m", iam_instance_profile=profile.name, user_data={JOINS})',
        "role-used-before-policy m -> a",
    ),
    "AWS's template for nodes": (
        SHOP + 'aws.cloudformation.Stack("s", parameters={"ClusterName": c.name, "NodeGroupName": "a"})\n'
        'addon("coredns", c)',
        "addon-before-nodes coredns -> s",
    ),
    "one add-on of Auto Mode beside the routes": (
        AUTO + 'addon("adot", c, after(*private, *public)); addon("metrics-server", c)',
        "nodes-before-egress c -> inner-link -> inner-route -> outer-link -> outer-route",
    ),
    "a transit gateway": (
        NETWORK + IN.format('subnet("t", transit_gateway_id="tgw-1")[0]'),
        "nodes-before-egress w -> t-link -> t-route",
    ),
    "a NAT instance": (
        NETWORK
        + 'port = aws.ec2.NetworkInterface("port", subnet_id=outer.id)\n'
        + IN.format('subnet("t", network_interface_id=port.id)[0]'),
        "nodes-before-egress w -> outer-link -> outer-route -> t-link -> t-route",
    ),
    "the main table": (
        MAIN + 'aws.ec2.Route("out", route_table_id=vpc.id.apply(lambda id: "rtb-" + id), '
        'destination_cidr_block="0.0.0.0/0", gateway_id="igw-1")\n' + IN.format("s"),
        "nodes-before-egress w -> out",
    ),
    "endpoints": (
        MAIN
        + 'aws.ec2.VpcEndpoint("ecr", vpc_id=vpc.id, service_name="com.amazonaws.eu-west-1.ecr.api")\n'
        + IN.format("s"),
        "nodes-before-egress w -> ecr",
    ),
    "two entries": (ENTRY + 'entry("a", r.arn); entry("b", r.arn)', "entry-with-two-owners b"),
    "the entry of a pool's role": (
        ENTRY + 'entry("a", r.arn); node_group("w", c, node_role_arn=r.arn)',
        "entry-with-two-owners a",
    ),
    "the API's firewall": (PRIVATE + "private()", "api-before-firewall n -> vpn"),
    "a pool beside its class": (ON + CLASS + 'pool("standard")', "object-outlives-controller burst -> class"),
}


@pytest.mark.parametrize("program", QUIET.values(), ids=QUIET)
def test_a_correct_program_draws_nothing(program):
    expect(program)


@pytest.mark.parametrize(("program", "finding"), RACY.values(), ids=RACY)
def test_a_race_is_found(program, finding):
    expect(program, finding)
