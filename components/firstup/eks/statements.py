"""IAM statements for add-ons that have no AWS-managed policy.

Each takes the partition, the cluster's name and those of the add-on's values that are in `READ_VALUES`.
"""

import re
from collections.abc import Mapping
from typing import Any

Statement = dict[str, Any]
Values = Mapping[str, Any]

READ_VALUES = {"external-dns": ("provider", "domainFilters", "extraArgs", "txtPrefix")}

_ELB = "elasticloadbalancing"
_RECORD_TYPE = "%{record_type}"


def _allow(service: str, actions: str, resource: str | list[str] = "*", **conditions: dict[str, Any]) -> Statement:
    statement = {"Effect": "Allow", "Action": [f"{service}:{name}" for name in actions.split()], "Resource": resource}
    return {**statement, "Condition": conditions} if conditions else statement


def load_balancer_controller(partition: str, cluster: str, _values: Values) -> list[Statement]:
    """It may delete only the balancers, target groups and security groups that carry this cluster's tag."""
    tag = "elbv2.k8s.aws/cluster"
    tagging, tagged = {f"aws:RequestTag/{tag}": cluster}, {f"aws:ResourceTag/{tag}": cluster}
    elb, groups = f"arn:{partition}:{_ELB}:*:*", f"arn:{partition}:ec2:*:*:security-group/*"
    return [
        _allow("iam", "CreateServiceLinkedRole", StringEquals={"iam:AWSServiceName": f"{_ELB}.amazonaws.com"}),
        _allow(
            _ELB,
            """DescribeCapacityReservation DescribeListenerAttributes DescribeListenerCertificates DescribeListeners
            DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeRules DescribeSSLPolicies DescribeTags
            DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth DescribeTrustStores""",
        ),
        _allow(
            "ec2",
            """DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances
            DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables
            DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs
            GetCoipPoolUsage GetSecurityGroupsForVpc""",
        ),
        # What an Ingress's annotations can refer to.
        _allow("acm", "DescribeCertificate ListCertificates"),
        _allow("iam", "GetServerCertificate ListServerCertificates"),
        _allow("cognito-idp", "DescribeUserPoolClient"),
        _allow("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
        *(
            _allow(firewall, "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource")
            for firewall in ("waf-regional", "wafv2")
        ),
        # It opens the nodes' groups, which carry no tag of its own, to its balancers.
        _allow("ec2", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress"),
        _allow("ec2", "CreateTags", groups, StringEquals={"ec2:CreateAction": "CreateSecurityGroup", **tagging}),
        _allow("ec2", "CreateTags DeleteSecurityGroup DeleteTags", groups, StringEquals=tagged),
        _allow(_ELB, "CreateLoadBalancer CreateTargetGroup", StringEquals=tagging),
        _allow(
            _ELB,
            "AddTags",
            StringEquals={f"{_ELB}:CreateAction": ["CreateLoadBalancer", "CreateTargetGroup"], **tagging},
        ),
        _allow(
            _ELB,
            """AddTags DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools
            ModifyListenerAttributes ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes
            RemoveTags SetIpAddressType SetSecurityGroups SetSubnets""",
            StringEquals=tagged,
        ),
        _allow(_ELB, "AddTags RemoveTags", [f"{elb}:listener/*", f"{elb}:listener-rule/*"]),
        _allow(
            _ELB,
            """AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener ModifyRule
            RemoveListenerCertificates SetRulePriorities SetWebAcl""",
        ),
        # A TargetGroupBinding may name a group that was made elsewhere.
        _allow(_ELB, "DeregisterTargets RegisterTargets", f"{elb}:targetgroup/*"),
    ]


def external_dns(partition: str, _cluster: str, values: Values) -> list[Statement]:
    """It may change only the domains and zones that its filters name."""
    if not uses_route53(values):
        return [_allow("sts", "GetCallerIdentity")]  # A policy needs a statement, and everyone may do this.
    domains, zone_ids = dns_filters(values)
    if not (domains or zone_ids):
        return [_allow("route53", "ListHostedZones")]
    zones = [f"arn:{partition}:route53:::hostedzone/{zone}" for zone in zone_ids or ["*"]]
    prefix = next(iter(_flags(values, "txt-prefix")), None) or str(values.get("txtPrefix") or "")
    names = [name for domain in domains for name in _record_names(domain, prefix.lower())]
    within = {"ForAllValues:StringLike": {"route53:ChangeResourceRecordSetsNormalizedRecordNames": names}}
    return [
        _allow("route53", "ListHostedZones"),
        _allow("route53", "ListResourceRecordSets ListTagsForResources", zones),
        _allow("route53", "ChangeResourceRecordSets", zones, **(within if names else {})),
    ]


def uses_route53(values: Values) -> bool:
    provider = values.get("provider")
    return ((provider.get("name") if isinstance(provider, Mapping) else provider) or "aws") == "aws"


def dns_filters(values: Values) -> tuple[list[str], list[str]]:
    """The domains and the zones' IDs that external-dns is limited to, less any that IAM would read as a pattern."""
    listed = values.get("domainFilters")
    given = [*(listed if isinstance(listed, list) else ()), *_flags(values, "domain-filter")]
    domains = [str(domain).strip().removesuffix(".").lower() for domain in given]
    zone_ids = [zone.rpartition("/")[2] for zone in _flags(values, "zone-id-filter")]
    return [one for one in domains if re.fullmatch(r"[\w.-]+", one)], [one for one in zone_ids if one.isalnum()]


def _flags(values: Values, flag: str) -> list[str]:
    """The chart takes `extraArgs` as a list or as a mapping."""
    given = values.get("extraArgs")
    if isinstance(given, Mapping):
        found = given.get(flag) or []
        return list(map(str, found if isinstance(found, list) else [found]))
    words = map(str, given if isinstance(given, list) else ())
    return [word.removeprefix(f"--{flag}=") for word in words if word.startswith(f"--{flag}=")]


def _record_names(domain: str, prefix: str) -> list[str]:
    if domain.startswith("."):
        return [f"*{domain}"]
    # It records who owns a domain's own name beside that name, as in `cname-shop.example.com`.
    template = prefix if _RECORD_TYPE in prefix else f"{prefix}{_RECORD_TYPE}-"
    owners = [template.replace(_RECORD_TYPE, kind) + domain for kind in ("a", "aaaa", "cname")]
    # Beside `example.com` there are only other domains.
    return [domain, f"*.{domain}", *(owners if domain.count(".") > 1 else ())]


def cilium_operator(_partition: str, _cluster: str, _values: Values) -> list[Statement]:
    """In ENI mode it hands out the VPC's addresses."""
    return [
        _allow(
            "ec2",
            """AssignPrivateIpAddresses AttachNetworkInterface CreateNetworkInterface CreateTags DeleteNetworkInterface
            DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces DescribeRouteTables DescribeSecurityGroups
            DescribeSubnets DescribeTags DescribeVpcs ModifyNetworkInterfaceAttribute UnassignPrivateIpAddresses""",
        )
    ]
