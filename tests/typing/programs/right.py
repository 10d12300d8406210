"""Every component, the gates and a check of one's own, as they may be written."""

from datetime import timedelta
from pathlib import Path
from typing import assert_type

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as k8s
import pulumiverse_scaleway as scw

import firstup

config = pulumi.Config()
secret = config.require_secret("secret")
numbers = config.require_secret_int("size")
plain_ids: list[str] = ["subnet-1", "subnet-2"]
plain_tags: dict[str, str] = {"team": "web"}

vpc = firstup.AwsNetwork("vpc", cidr="10.0.0.0/16", zones=["eu-west-1a", secret], nat="single", tags=plain_tags)
assert_type(vpc.subnet_ids, pulumi.Output[list[str]])

eks = firstup.EksCluster(
    "shop",
    version="1.36",
    network=vpc,
    cluster_name=config.get("name"),
    logs=True,
    encryption={"key_arn": secret},
    policies=["ReadOnlyAccess"],
    gate_timeout=timedelta(minutes=5),
    access_entries={"dev": {"principal_arn": secret, "policies": ["view", {"name": "edit", "namespaces": ["web"]}]}},
    node_pools={
        "short": {"disk": 100, "taints": ["a=b:NoSchedule"], "timeout": "5m", "subnet_ids": plain_ids},
        "long": {"disk": {"size": numbers}, "taints": [{"key": "a"}], "timeout": 300, "subnet_ids": vpc.subnet_ids},
        "object": firstup.EksNodePoolArgs(disk=firstup.DiskArgs(size=100), labels=plain_tags),
    },
    addons={"cert-manager": True, "shop": {"chart": "oci://example.com/shop", "identity": False}},
)
assert_type(eks.provider, k8s.Provider)
assert_type(eks.node_pools["short"].node_group, aws.eks.NodeGroup)
assert_type(eks.node_role_arns["short"], pulumi.Output[str])

described: firstup.EksClusterArgsDict = {"version": "1.36", "network": {"zone_count": 2}}
firstup.EksCluster("dict", described, tags=plain_tags)
firstup.EksCluster("spread", **described)
firstup.EksCluster("object", firstup.EksClusterArgs(version="1.36", logs=True), pulumi.ResourceOptions(protect=True))

plane = firstup.EksControlPlane("plane", version=secret, network={"subnet_ids": plain_ids}, oidc_provider=True)
assert_type(plane.oidc_provider_arn, pulumi.Output[str] | None)
own = aws.eks.Cluster.get("own", "own")
existing = firstup.ExistingCluster(
    "existing", kubeconfig=secret, permissions=["get pods", {"verb": "a", "resource": "b"}]
)
assert_type(existing.kubeconfig, pulumi.Output[str])

cni = firstup.Addon("vpc-cni", cluster=plane)
firstup.Addon("a", {"manifests": Path("a.yaml")}, cluster=own, ready=[{"deployment": "a"}], tolerations=["gpu"])
firstup.Addon("b", cluster=existing, manifests=["*.yaml", {"kind": "Namespace"}], owner="bootstrap")
firstup.Addon("c", cluster=firstup.cluster_from_config(), values={"a": [secret]})
assert_type(cni.namespace, str)

pool = firstup.EksNodePool("pool", cluster=plane, size=numbers, wait_for=cni.installed)
firstup.EksNodePool("on-own", {"spot": True}, cluster=own)
assert_type(pool.ready, list[pulumi.Resource])
fargate = firstup.EksFargateProfile("fargate", cluster=eks, selectors=["web", {"namespace": "a", "labels": plain_tags}])
assert_type(fargate.profile, aws.eks.FargateProfile)
firstup.WorkloadIdentity("web", cluster=eks, namespace="web", service_account="web", policies=["AmazonS3FullAccess"])
firstup.WorkloadIdentity("jobs", {"namespace": "jobs", "service_account": "jobs", "mode": "irsa"}, cluster="shop")

private = firstup.ScalewayNetwork("private", gateway=True, region="fr-par", tags=["a"])
assert_type(private.gateway_address, pulumi.Output[str] | None)
kapsule = firstup.KapsuleCluster(
    "kapsule", version="1.36", network=private, tags=plain_tags, node_pools={"a": {"autoscaling": True, "disk": 40}}
)
assert_type(kapsule.cluster_id, pulumi.Output[str])
kapsule_plane = firstup.KapsuleControlPlane("plane", version="1.36", maintenance_window="sunday", tags=["a", secret])
assert_type(kapsule_plane.cluster, scw.kubernetes.Cluster)
kapsule_pool = firstup.KapsuleNodePool("pool", cluster=kapsule_plane, disk={"type": "sbs_5k"})
assert_type(kapsule_pool.node_addresses, pulumi.Output[list[str]])
firstup.Addon("d", cluster=firstup.KapsuleApi("api", cluster=kapsule_plane, pools=[kapsule_pool]))

kubeadm = firstup.KubeadmCluster(
    "kubeadm",
    version="1.34.3",
    controllers=["10.0.0.1", {"address": "10.0.0.2", "port": 2222}],
    node_pools={"new": 2, "named": {"hosts": {"a": secret}}},
    endpoint="k8s.example.com",
    ssh={"jump": "me@example.com"},
    ec2={"bastion": False},
    drain_timeout=90.5,
)
assert_type(kubeadm.controllers, firstup.KubeadmNodePool)

dns = firstup.DnsRecords(
    "dns",
    backend="route53",
    zone="example.com",
    records={"a": "192.0.2.1", "b": [secret], "c": {"alias": secret, "ttl": "5m"}},
)
assert_type(dns.names["a"], pulumi.Output[str])

firstup.ApiGate("api", cluster=firstup.eks_access(own), permissions=["get pods", {"verb": "get", "resource": "jobs"}])
firstup.ConditionGate("a", cluster=eks, condition={"api_version": "v1", "kind": "Pod", "name": secret, "status": True})
firstup.FieldGate("b", cluster=plane, field={"api_version": "v1", "kind": "Pod", "name": "a", "path": "a", "value": 1})
firstup.WorkloadGate("c", kubeconfig=secret, kind="DaemonSet", workload="a", timeout=timedelta(minutes=1))
assert_type(firstup.NameGate("d", host=secret, type="AAAA").guard("a"), pulumi.Output[str])


class Healthy(firstup.Check):
    url: str
    tries: int = 3

    def run(self) -> firstup.Status:
        return firstup.Ready("it answers") if self.url else firstup.Waiting("no answer")


firstup.CustomGate("plain", Healthy(url="https://example.com"))
firstup.CustomGate("late", secret.apply(lambda url: Healthy(url=url, tries=1)), timeout="5m")
