"""Keeps a secret AWS tag secret in `tagsAll`, where the provider would copy it as plain text.

The provider is never told which values are secret. The engine marks what comes back under the name of a secret input.
"""

import copy
from typing import Any

import pulumi

# The provider's check overwrites `tagsAll` among the inputs of these, so a secret placeholder changes nothing else.
COPIED_TO_INPUTS = {
    f"aws:{module}/{kind[0].lower()}{kind[1:]}:{kind}"
    for module, kinds in {
        "cloudwatch": "EventRule LogGroup",
        "ec2": """EgressOnlyInternetGateway Eip Instance InternetGateway KeyPair LaunchTemplate NatGateway RouteTable
            SecurityGroup Subnet Vpc VpcEndpoint""",
        "eks": "AccessEntry Addon Cluster FargateProfile NodeGroup",
        "iam": "InstanceProfile OpenIdConnectProvider Role",
        "kms": "Key",
        "lb": "LoadBalancer TargetGroup",
        "sqs": "Queue",
    }.items()
    for kind in kinds.split()
}
# These would refuse it as an input.
COPIED_TO_OUTPUTS = {
    "aws:eks/podIdentityAssociation:PodIdentityAssociation",
    "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule",
}


def guarding_tags(opts: pulumi.ResourceOptions | None) -> pulumi.ResourceOptions:
    """For a component that makes AWS resources."""
    opts = copy.copy(opts or pulumi.ResourceOptions())
    opts.transformations = [*(opts.transformations or ()), _guard]
    return opts


def _guard(resource: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult | None:
    props, opts = resource.props, resource.opts
    if resource.type_ not in COPIED_TO_INPUTS | COPIED_TO_OUTPUTS or props.get("tags") is None:
        return None
    if resource.type_ in COPIED_TO_INPUTS:
        props = {**props, "tagsAll": pulumi.Output.from_input(_placeholder(props["tags"]))}
    else:
        opts = copy.copy(opts)
        opts.additional_secret_outputs = [*{*(opts.additional_secret_outputs or ()), "tagsAll"}]
    return pulumi.ResourceTransformationResult(props, opts)


async def _placeholder(tags: Any) -> pulumi.Output[Any] | None:
    return pulumi.Output.secret({}) if await pulumi.Output.from_input(tags).is_secret() else None
