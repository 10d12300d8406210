"""The AWS provider: its configuration, and the types that it models."""

import re

from firstup_sandbox.plugins import sdk_source
from firstup_sandbox.plugins.aws import (
    compute,
    eks_access,
    eks_addon,
    eks_cluster,
    eks_fargate_profile,
    eks_node_group,
    iam,
    instances,
    kms,
    lb,
    logs,
    network,
    queues,
    route53,
    routing,
    vpc_parts,
)
from firstup_sandbox.plugins.aws.functions import FUNCTIONS
from firstup_sandbox.plugins.aws.handler import AwsHandler, aws_errors, with_policies_as_text
from firstup_sandbox.plugins.aws.resource import Resource
from firstup_sandbox.plugins.aws.session import Session, open_session
from firstup_sandbox.plugins.inert import Inert
from firstup_sandbox.plugins.invented import with_scalars
from firstup_sandbox.plugins.provider import Call, Handler, Provider
from firstup_sandbox.plugins.values import Properties

_MODELLED: tuple[type[Resource], ...] = (
    *(network.Vpc, network.Subnet, network.InternetGateway, network.Eip, network.NatGateway),
    *(routing.RouteTable, routing.Route, routing.RouteTableAssociation),
    *(compute.SecurityGroup, compute.LaunchTemplate, instances.Instance, instances.KeyPair),
    *(iam.Role, iam.RolePolicy, iam.RolePolicyAttachment, iam.Policy, iam.OpenIdConnectProvider),
    *(eks_cluster.Cluster, eks_node_group.NodeGroup, eks_addon.Addon, logs.LogGroup),
    *(eks_fargate_profile.FargateProfile, kms.Key, iam.InstanceProfile),
    *(vpc_parts.VpcEndpoint, vpc_parts.EgressOnlyInternetGateway, vpc_parts.SecurityGroupIngressRule, vpc_parts.Tag),
    *(queues.Queue, queues.QueuePolicy, queues.EventRule, queues.EventTarget),
    *(lb.LoadBalancer, lb.TargetGroup, lb.TargetGroupAttachment, lb.Listener, route53.Zone, route53.Record),
    *(eks_access.AccessEntry, eks_access.AccessPolicyAssociation, eks_access.PodIdentityAssociation),
)
RESOURCES = {kind.type: kind for kind in _MODELLED}
_GET_PARAMETER = "aws:ssm/getParameter:getParameter"
_PUBLISHED_IMAGE = re.compile(r"/aws/service/.*(image_id|ami-id|/ami-amazon-linux-latest/.*)")


class _InertAws(Inert):
    def check(self, call: Call) -> Properties:
        return with_policies_as_text(super().check(call))


class AwsProvider(Provider):
    _session: Session

    def configure(self, config: Properties) -> None:
        with aws_errors():
            self._session = open_session(self.launch, config)

    def handler(self, resource_type: str) -> Handler:
        kind = RESOURCES.get(resource_type)
        return AwsHandler(self._session, kind) if kind else _InertAws(self.launch)

    def invoke(self, token: str, arguments: Properties) -> Properties:
        if token == _GET_PARAMETER and _PUBLISHED_IMAGE.fullmatch(arguments["name"]):
            image = instances.get_ami(self._session, arguments)["id"]
            return {**arguments, "id": arguments["name"], "value": image, "insecureValue": image}
        if token not in FUNCTIONS:
            return super().invoke(token, arguments)
        if shape := sdk_source.of_function(self.launch.sdk, token):
            arguments = with_scalars(arguments, shape)
        with aws_errors():
            return {"region": self._session.region, **arguments, **FUNCTIONS[token](self._session, arguments)}
