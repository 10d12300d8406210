"""The smaller components and the gates, on a cluster that the program makes from plain resources."""

import pytest

from tests.stacks.pieces import OWN_ROLE
from tests.support.sandbox import REPOSITORY
from tests.support.stack import Stack

pytestmark = pytest.mark.engine

PROGRAM = """
import firstup

after = lambda *resources, **options: pulumi.ResourceOptions(depends_on=list(resources), **options)

network = firstup.AwsNetwork("net", zone_count=2, nat="single")
cluster = aws.eks.Cluster(
    "own",
    role_arn=role.arn,
    vpc_config={"subnet_ids": network.subnet_ids},
    bootstrap_self_managed_addons=False,
    access_config={"authentication_mode": "API", "bootstrap_cluster_creator_admin_permissions": True},
    opts=after(policy),
)

cni, proxy = (firstup.Addon(name, cluster=cluster) for name in ("vpc-cni", "kube-proxy"))
size = cluster.name.apply(lambda _: 1)
first = [*cni.installed, *proxy.installed, *network.egress]
pool = firstup.EksNodePool("work", cluster=cluster, size=size, wait_for=first)
dns = firstup.Addon("coredns", cluster=cluster, wait_for=pool.ready)
certificates = firstup.Addon("cert-manager", cluster=cluster, wait_for=dns.ready, wait=False)

access = firstup.eks_access(cluster)
served = firstup.CrdGate("served", cluster=access, crd="issuers.cert-manager.io", opts=after(certificates))
issuer = {"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "metadata": {"name": "i"}, "spec": {"selfSigned": {}}}
answers = firstup.WebhookGate("answers", cluster=access, sample=issuer, opts=after(served))
made = firstup.Addon("issuer", cluster=cluster, manifests=[issuer], wait_for=[answers])
condition = {"api_version": "cert-manager.io/v1", "kind": "Issuer", "name": "i"}
firstup.ConditionGate("issuing", cluster=access, condition=condition, opts=after(made))
"""


def parts_under_a_profile():
    stack = Stack()
    stack.configure("aws:profile", "platform")
    stack.preview(f"--policy-pack={REPOSITORY / 'policies'}")
    planned = sorted(stack.changes())
    stack.up()
    assert sorted(stack.changes()) == planned, "the first preview shows the whole graph"
    assert "create Gate issuing" in planned
    stack.preview("--expect-no-changes")
    stack.destroy()


def test_the_parts_work_on_a_users_own_cluster(sandbox):
    sandbox.project(OWN_ROLE + PROGRAM)
    run = sandbox.call(parts_under_a_profile)
    assert run.status == 0, run.output
    assert run.hazards == []
