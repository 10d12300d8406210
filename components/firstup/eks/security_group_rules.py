"""The rules that a user adds to the security group that EKS makes for a cluster."""

from typing import Any

import pulumi
import pulumi_aws as aws

from firstup.eks.control_plane_args import EksControlPlaneArgs
from firstup.eks.rule_args import SecurityGroupRuleArgs
from firstup.spec.concealed import revealed


def make_rules(
    name: str, parent: pulumi.Resource, cluster: aws.eks.Cluster, args: EksControlPlaneArgs
) -> list[pulumi.CustomResource]:
    return [
        aws.vpc.SecurityGroupIngressRule(
            f"{name}-{key}",
            security_group_id=cluster.vpc_config.cluster_security_group_id,
            description=key,
            ip_protocol="-1" if rule.protocol == "all" else rule.protocol,
            **_ports(rule),
            **_ranges(rule),
            referenced_security_group_id=rule.security_group_id,
            prefix_list_id=rule.prefix_list_id,
            tags=args.tags,
            # EC2 refuses a second rule for the same traffic.
            opts=pulumi.ResourceOptions(parent=parent, delete_before_replace=True),
        )
        for key, rule in args.security_group_rules.items()
    ]


def _ports(rule: SecurityGroupRuleArgs) -> dict[str, Any]:
    if rule.ports is None:
        return {} if rule.protocol == "all" else {"from_port": -1, "to_port": -1}  # Every type of ICMP message.
    first, _, last = rule.ports.partition("-")
    return {"from_port": int(first), "to_port": int(last or first)}


def _ranges(rule: SecurityGroupRuleArgs) -> dict[str, Any]:
    if rule.cidr is None:
        return {}
    if isinstance(plain := revealed(rule.cidr), str):
        return {"cidr_ipv6" if ":" in plain else "cidr_ipv4": rule.cidr}
    cidr = pulumi.Output.from_input(rule.cidr)
    return {
        "cidr_ipv4": cidr.apply(lambda known: None if ":" in known else known),
        "cidr_ipv6": cidr.apply(lambda known: known if ":" in known else None),
    }
