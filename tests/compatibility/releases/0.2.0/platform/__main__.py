"""The platform that the stack's config describes, and an application whose pods have an AWS role."""

import pulumi
from pulumi_kubernetes.apps.v1 import Deployment, DeploymentSpecArgs
from pulumi_kubernetes.core.v1 import ContainerArgs, PodSpecArgs, PodTemplateSpecArgs
from pulumi_kubernetes.meta.v1 import LabelSelectorArgs, ObjectMetaArgs

import firstup

cluster = firstup.cluster_from_config()
identity, labels = cluster.workload_identities["web"], {"app": "web"}

web = ContainerArgs(name="web", image="nginx:1.29")
pod = PodSpecArgs(service_account_name=identity.service_account, containers=[web])
template = PodTemplateSpecArgs(metadata=ObjectMetaArgs(labels=labels), spec=pod)
spec = DeploymentSpecArgs(selector=LabelSelectorArgs(match_labels=labels), template=template)
opts = pulumi.ResourceOptions(provider=cluster.provider)
Deployment("web", metadata={"namespace": identity.namespace}, spec=spec, opts=opts)

pulumi.export("kubeconfig", cluster.kubeconfig)
