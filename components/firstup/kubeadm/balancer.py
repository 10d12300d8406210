"""The network load balancer in front of the controllers."""

from collections.abc import Mapping

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup.aws.gates.load_balancer import LoadBalancerGate
from firstup.aws.gates.target_health import TargetHealthCheck
from firstup.aws.identity import identity_of
from firstup.aws.names import auto_nameable
from firstup.aws.network import AwsNetwork
from firstup.dns.gates.name import NameGate, Origin
from firstup.gates.guard import DataLossGuard
from firstup.gates.resource import Gate
from firstup.kubeadm.args import KubeadmClusterArgs
from firstup.kubeadm.config import API_PORT

_NAME_LIMIT = 32


class ApiBalancer:
    def __init__(
        self,
        name: str,
        args: KubeadmClusterArgs,
        network: AwsNetwork,
        group: aws.ec2.SecurityGroup,
        controllers: Mapping[str, aws.ec2.Instance],
        guard: DataLossGuard,
        parent: pulumi.Resource,
    ) -> None:
        self._name, self._parent, self._timeout = name, parent, args.gate_timeout
        short = auto_nameable(f"{name}-api", limit=_NAME_LIMIT, reserved="internal-")
        is_internal = args.endpoint.internal
        self.balancer = aws.lb.LoadBalancer(
            short,
            load_balancer_type="network",
            internal=is_internal,
            subnets=network.control_plane_subnet_ids if is_internal else network.public_subnet_ids,
            security_groups=[group.id],
            # A zone with no controller must still answer.
            enable_cross_zone_load_balancing=True,
            tags=args.ec2.tags,
            # A public balancer is refused in a VPC with no internet gateway.
            opts=guard.holding(child_of(parent, *([] if is_internal else network.public_routes))),
        )
        guard.held.append(self.balancer)
        self._targets = aws.lb.TargetGroup(
            short,
            vpc_id=network.vpc_id,
            port=API_PORT,
            protocol="TCP",
            # With it, a controller that is sent to itself gets no answer.
            preserve_client_ip="false",
            deregistration_delay=30,
            health_check={
                "protocol": "HTTPS",
                "path": "/readyz",
                "interval": 10,
                "healthy_threshold": 2,
                "unhealthy_threshold": 2,
            },
            tags=args.ec2.tags,
            opts=child_of(parent),
        )
        listener = aws.lb.Listener(
            short,
            load_balancer_arn=self.balancer.arn,
            port=args.endpoint.port,
            protocol="TCP",
            default_actions=[{"type": "forward", "target_group_arn": self._targets.arn}],
            opts=child_of(parent),
        )
        attachments = [
            aws.lb.TargetGroupAttachment(
                f"{name}-{key}", target_group_arn=self._targets.arn, target_id=instance.id, opts=child_of(parent)
            )
            for key, instance in controllers.items()
        ]
        active = LoadBalancerGate(
            f"{name}-balancer", load_balancer=self.balancer, timeout=self._timeout, opts=child_of(parent)
        )
        # Its name comes up to minutes after `active`.
        named = NameGate(
            f"{name}-balancer-name",
            host=self.balancer.dns_name,
            origin=Origin(cloud_status="AWS reports the load balancer active"),
            timeout=self._timeout,
            opts=child_of(parent, active),
        )
        self.wiring: list[pulumi.Resource] = [named, listener, *attachments]

    def health_gate(self, first: pulumi.Resource) -> Gate:
        """No target is healthy before `kubeadm init`, so this can only come after it."""
        return Gate(
            f"{self._name}-target-health",
            kind=TargetHealthCheck,
            condition={"arn": self._targets.arn},
            access={"aws": identity_of(self._targets)},
            timeout=self._timeout,
            opts=child_of(self._parent, first),
        )
