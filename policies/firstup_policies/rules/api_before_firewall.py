from collections.abc import Hashable
from typing import Any

from firstup_policies.graph import Resource
from firstup_policies.graph.values import dig, is_false, items
from firstup_policies.rules.example import EKS_KUBECONFIG, Example
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack, gates, objects_not_after

_API_PORT = 443
_ADDRESSES = ("cidrBlocks", "ipv6CidrBlocks", "prefixListIds", "cidrIpv4", "cidrIpv6", "prefixListId")
_HARM = (
    "The API has only a private endpoint, which nothing else opens to addresses outside the cluster, so the provider "
    "may time out. On destroy the rule can go first, and strand the object."
)


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        eks = cluster.made_as(types.EKS_CLUSTER)
        if eks and is_false(eks.get("vpcConfig", "endpointPublicAccess")) and (rules := _openers(stack, eks)):
            for subject in objects_not_after(cluster.objects, rules + gates(cluster, "api")):
                yield Race(subject, rules, _HARM, any_of=True, on_provider=True)


def _openers(stack: Stack, eks: Resource) -> list[Resource]:
    """The rules that open the API to addresses. None is needed if a security group comes with such a rule."""
    references = stack.references
    groups = references.identities(eks, "vpcConfig.securityGroupIds", types.SECURITY_GROUP)
    if any(_opens(rule) for group in groups if isinstance(group, Resource) for rule in items(group.inputs, "ingress")):
        return []

    def group_of(rule: Resource) -> set[Hashable]:
        keys = references.identities(rule, "securityGroupId", types.SECURITY_GROUP)
        return keys | set(stack.graph.sources(rule, "securityGroupId"))

    rules = [rule for rule in stack.graph.of_type(types.SECURITY_GROUP_RULE) if rule.text("type") == "ingress"]
    rules += stack.graph.of_type(types.INGRESS_RULE)
    return [rule for rule in rules if _opens(rule.inputs) and group_of(rule) & {eks, *groups}]


def _opens(rule: Any) -> bool:
    protocol, first, last = dig(rule, "protocol") or dig(rule, "ipProtocol"), dig(rule, "fromPort"), dig(rule, "toPort")
    in_range = isinstance(first, int | float) and isinstance(last, int | float) and first <= _API_PORT <= last
    has_port = protocol in ("-1", "all") or (protocol in ("tcp", "TCP", "6") and in_range)
    return has_port and any(dig(rule, name) for name in _ADDRESSES)


RULE = Rule(
    "api-before-firewall",
    "advisory",
    find,
    summary="A Kubernetes object on a private EKS cluster does not depend on the security group rule for the API.",
    why="""
        The private endpoint of an EKS cluster accepts only the cluster's own nodes, until a rule in one of the
        cluster's security groups opens port 443 to other addresses. The rule refers to the cluster or to its group, but
        the Kubernetes provider does not refer to the rule. The finding is advisory, because the graph does not show
        where Pulumi runs.
    """,
    silent=(
        "The cluster has a public endpoint.",
        "One of the cluster's security groups opens port 443 in an inline rule.",
        "The rule is for another port, or admits only another security group.",
    ),
    example=Example(
        setup=(
            """
            cluster = aws.eks.Cluster(
                "shop",
                role_arn="arn:aws:iam::111122223333:role/eks-cluster",
                vpc_config={
                    "subnet_ids": ["subnet-0a1b2c3d", "subnet-4e5f6a7b"],
                    "endpoint_public_access": False,
                    "endpoint_private_access": True,
                },
            )
            vpn = aws.vpc.SecurityGroupIngressRule(
                "vpn",
                security_group_id=cluster.vpc_config.cluster_security_group_id,
                cidr_ipv4="10.9.0.0/16",
                ip_protocol="tcp",
                from_port=443,
                to_port=443,
            )
            """,
            EKS_KUBECONFIG,
        ),
        wrong="""
            # Wrong: the provider can call the API server before the rule lets it in.
            provider = k8s.Provider("shop", kubeconfig=kubeconfig)
            k8s.core.v1.Namespace("orders", opts=pulumi.ResourceOptions(provider=provider))
        """,
        right="""
            provider = k8s.Provider("shop", kubeconfig=kubeconfig, opts=pulumi.ResourceOptions(depends_on=[vpn]))
            k8s.core.v1.Namespace("orders", opts=pulumi.ResourceOptions(provider=provider))
        """,
    ),
)
