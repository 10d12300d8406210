"""The AWS Load Balancer Controller."""

import pulumi

from firstup.addons.catalog import CatalogEntry, webhook_sample
from firstup.addons.statements import Statement, allow

_ELB = "elasticloadbalancing"


def _statements(partition: str, cluster: str) -> list[Statement]:
    """It may delete only the balancers, target groups and security groups that carry this cluster's tag."""
    tag = "elbv2.k8s.aws/cluster"
    tagging, tagged = {f"aws:RequestTag/{tag}": cluster}, {f"aws:ResourceTag/{tag}": cluster}
    elb, groups = f"arn:{partition}:{_ELB}:*:*", f"arn:{partition}:ec2:*:*:security-group/*"
    return [
        allow("iam", "CreateServiceLinkedRole", StringEquals={"iam:AWSServiceName": f"{_ELB}.amazonaws.com"}),
        allow(
            _ELB,
            """DescribeCapacityReservation DescribeListenerAttributes DescribeListenerCertificates DescribeListeners
            DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeRules DescribeSSLPolicies DescribeTags
            DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth DescribeTrustStores""",
        ),
        allow(
            "ec2",
            """DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances
            DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables
            DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs
            GetCoipPoolUsage GetSecurityGroupsForVpc""",
        ),
        # What an Ingress's annotations can refer to.
        allow("acm", "DescribeCertificate ListCertificates"),
        allow("iam", "GetServerCertificate ListServerCertificates"),
        allow("cognito-idp", "DescribeUserPoolClient"),
        allow("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
        *(
            allow(firewall, "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource")
            for firewall in ("waf-regional", "wafv2")
        ),
        # It opens the nodes' groups, which carry no tag of its own, to its balancers.
        allow("ec2", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress"),
        allow("ec2", "CreateTags", groups, StringEquals={"ec2:CreateAction": "CreateSecurityGroup", **tagging}),
        allow("ec2", "CreateTags DeleteSecurityGroup DeleteTags", groups, StringEquals=tagged),
        allow(_ELB, "CreateLoadBalancer CreateTargetGroup", StringEquals=tagging),
        allow(
            _ELB,
            "AddTags",
            StringEquals={f"{_ELB}:CreateAction": ["CreateLoadBalancer", "CreateTargetGroup"], **tagging},
        ),
        allow(
            _ELB,
            """AddTags DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools
            ModifyListenerAttributes ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes
            RemoveTags SetIpAddressType SetSecurityGroups SetSubnets""",
            StringEquals=tagged,
        ),
        allow(_ELB, "AddTags RemoveTags", [f"{elb}:listener/*", f"{elb}:listener-rule/*"]),
        allow(
            _ELB,
            """AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener ModifyRule
            RemoveListenerCertificates SetRulePriorities SetWebAcl""",
        ),
        # A TargetGroupBinding may name a group that was made elsewhere.
        allow(_ELB, "DeregisterTargets RegisterTargets", f"{elb}:targetgroup/*"),
    ]


ENTRY = CatalogEntry(
    provides="balancers",
    takes_full_name=True,
    repository="https://aws.github.io/eks-charts",
    version="3.5.0",
    ready=(
        {"deployment": "aws-load-balancer-controller"},
        # Of its webhooks, this is the one that cannot be switched off.
        webhook_sample("elbv2.k8s.aws/v1beta1", "TargetGroupBinding", {"serviceRef": {"name": "none", "port": 80}}),
    ),
    serves_teardown=True,
    eks_values=lambda _, eks: {
        # It would otherwise ask the instance metadata service, which pods cannot reach.
        "clusterName": eks.name,
        "region": eks.region,
        "vpcId": eks.vpc_id,
        # It stalls on these services where it cannot reach them.
        **(dict.fromkeys(("enableShield", "enableWaf", "enableWafv2"), False) if eks.is_isolated else {}),
    },
    aws_statements=lambda _, eks: pulumi.Output.all(eks.partition, eks.name).apply(lambda both: _statements(*both)),
    aws_services=(_ELB,),
)
