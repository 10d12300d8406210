"""Descriptions and objects that several end-to-end tests use."""

SMALL = {
    "kind": "eks",
    "name": "shop",
    "version": "1.34",
    "network": {"zone_count": 2, "nat": "single"},
    "node_pools": {"system": {"size": 1}},
}

WITH_A_WORKLOAD = """
import pulumi, pulumi_kubernetes as k8s, firstup

cluster = firstup.cluster_from_config()
pulumi.export("kubeconfig", cluster.kubeconfig)
pod = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "nginx:1.27"}]}}
k8s.apps.v1.Deployment(
    "web",
    metadata={"name": "web"},
    spec={"selector": {"match_labels": {"app": "web"}}, "template": pod},
    opts=pulumi.ResourceOptions(provider=cluster.provider),
)
"""

# The starts of programs that make their own `aws.eks.Cluster`.
OWN_ROLE = """
import json, pulumi, pulumi_aws as aws

trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "eks.amazonaws.com"}}
role = aws.iam.Role("cluster", assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}))
arn = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
policy = aws.iam.RolePolicyAttachment("cluster", role=role.name, policy_arn=arn)
"""
OWN_ROLE_AND_SUBNETS = (
    OWN_ROLE
    + """
vpc = aws.ec2.Vpc("vpc", cidr_block="10.8.0.0/16")
subnets = [
    aws.ec2.Subnet(zone, vpc_id=vpc.id, cidr_block=f"10.8.{index}.0/24", availability_zone=f"eu-west-1{zone}").id
    for index, zone in enumerate("ab")
]
"""
)


def deployment(name, replicas=1, image="nginx:1.27"):
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": name, "image": image}]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def config_map(name):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}


def balancer_service(name, **fields):
    """With no `selector`, Pulumi waits for its address alone."""
    spec = {"type": "LoadBalancer", "ports": [{"port": 80}], **fields}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def crd(kind, group, scope="Namespaced"):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": scope,
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    name = f"{kind.lower()}s.{group}"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name},
        "spec": spec,
    }


def in_order(items, *wanted):
    return [item for item in items if item in wanted] == list(wanted)
