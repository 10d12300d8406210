"""Plain provider resources with their required arguments, for short example programs. None adds an edge of its own."""

import json
from unittest import mock

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as k8s
import pulumiverse_scaleway as scaleway
from pulumi_command import local, remote

import firstup
from firstup.gates import resource

__all__ = [
    "Gate", "ResourceGroup", "access_policy", "addon", "after", "aws", "custom", "deployment", "eks", "firstup", "json",
    "k8s", "kapsule", "kapsule_pool", "kubeconfig_of", "local", "machine", "node_group", "pod_identity", "provider_for",
    "pulumi", "raw", "release", "role", "scaleway", "ssh",
]  # fmt: skip

_SUBNETS = ["subnet-01", "subnet-02"]
_OUTSIDE_ROLE = "arn:aws:iam::111122223333:role/made-elsewhere"


def Gate(name, **arguments):  # noqa: N802
    """With the kind by its stored name, which may be one that only a later release has."""
    with mock.patch.object(resource, "name_of", str):
        return resource.Gate(name, **arguments)


def after(*resources, **options):
    return pulumi.ResourceOptions(depends_on=list(resources), **options)


class ResourceGroup(pulumi.ComponentResource):
    def __init__(self, name, opts=None, token="shop:index:Group"):
        super().__init__(token, name, None, opts)


def eks(label, opts=None, **args):
    defaults = {"role_arn": _OUTSIDE_ROLE, "vpc_config": {"subnet_ids": _SUBNETS}}
    return aws.eks.Cluster(label, opts=opts, **defaults | args)


def node_group(label, cluster, opts=None, size=2, **args):
    scaling = {"min_size": 0, "desired_size": size, "max_size": 9}
    defaults = {"node_role_arn": _OUTSIDE_ROLE, "subnet_ids": _SUBNETS, "scaling_config": scaling}
    return aws.eks.NodeGroup(label, cluster_name=_name(cluster), opts=opts, **defaults | args)


def addon(software, cluster, opts=None, label=None, **args):
    return aws.eks.Addon(label or software, cluster_name=_name(cluster), addon_name=software, opts=opts, **args)


def role(label, **args):
    return aws.iam.Role(label, assume_role_policy='{"Version": "2012-10-17", "Statement": []}', **args)


def access_policy(label, cluster, principal, policy, opts=None, scope="cluster"):
    return aws.eks.AccessPolicyAssociation(
        label,
        cluster_name=_name(cluster),
        principal_arn=principal,
        policy_arn=f"arn:aws:eks::aws:cluster-access-policy/{policy}",
        access_scope={"type": scope},
        opts=opts,
    )


def pod_identity(label, cluster, namespace, account, role_arn=_OUTSIDE_ROLE):
    return aws.eks.PodIdentityAssociation(
        label, cluster_name=_name(cluster), namespace=namespace, service_account=account, role_arn=role_arn
    )


def kapsule(label, **args):
    return scaleway.kubernetes.Cluster(label, version="1.34.1", cni="cilium", delete_additional_resources=True, **args)


def kapsule_pool(label, cluster, opts=None, size=3, **args):
    return scaleway.kubernetes.Pool(label, cluster_id=cluster.id, node_type="PRO2-S", size=size, opts=opts, **args)


def kubeconfig_of(cluster, user=None):
    if not isinstance(cluster, aws.eks.Cluster):
        return cluster.kubeconfigs.apply(lambda configs: configs[0].config_file)
    login = {"exec": {"command": "aws", "args": ["eks", "get-token", "--cluster-name", cluster.name]}}
    return pulumi.Output.json_dumps(
        {
            "clusters": [{"name": "it", "cluster": {"server": cluster.endpoint}}],
            "users": [{"name": "me", "user": user or login}],
            "contexts": [{"name": "here", "context": {"cluster": "it", "user": "me"}}],
            "current-context": "here",
        }
    )


def provider_for(cluster, opts=None, user=None, label=None, **args):
    return k8s.Provider(label or f"{cluster._name}-api", kubeconfig=kubeconfig_of(cluster, user), opts=opts, **args)


def release(label, opts, chart=None, **args):
    return k8s.helm.v3.Release(label, chart=chart or label, opts=opts, **args)


def deployment(label, opts, metadata=None, replicas=1, **pod):
    labels = {"app": label}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app:1"}], **pod}}
    spec = {"replicas": replicas, "selector": {"match_labels": labels}, "template": template}
    return k8s.apps.v1.Deployment(label, metadata=metadata, spec=spec, opts=opts)


def custom(label, api_version, kind, opts, **args):
    return k8s.apiextensions.CustomResource(label, api_version=api_version, kind=kind, opts=opts, **args)


def raw(token, label, /, opts=None, **inputs):
    """Of a provider whose SDK the tests do not install."""
    return pulumi.CustomResource(token, label, inputs, opts)


def machine(label, **args):
    return aws.ec2.Instance(label, ami="ami-0123", instance_type="m6i.large", **args)


def ssh(label, host, script, opts=None, **args):
    return remote.Command(label, connection={"host": host.private_ip}, create=script, opts=opts, **args)


def _name(cluster):
    return cluster.name if isinstance(cluster, pulumi.Resource) else cluster
