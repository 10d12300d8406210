"""The security groups of a cluster on EC2."""

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup.aws.names import auto_nameable
from firstup.kubeadm.args import KubeadmClusterArgs
from firstup.kubeadm.config import API_PORT

_ANYWHERE = ["0.0.0.0/0"]
_PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]
_SSH_PORT = 22
_NAME_LIMIT = 255


class Firewall:
    """Every host is in `nodes`, and controllers are in `controllers` too."""

    def __init__(
        self,
        name: str,
        args: KubeadmClusterArgs,
        vpc_id: pulumi.Input[str],
        nat_addresses: Sequence[pulumi.Output[str]],
        opts: pulumi.ResourceOptions,
    ) -> None:
        def group(part: str, ingress: list[Any], egress: list[Any]) -> aws.ec2.SecurityGroup:
            return aws.ec2.SecurityGroup(
                auto_nameable(f"{name}-{part}", limit=_NAME_LIMIT, reserved="sg-"),
                vpc_id=vpc_id,
                ingress=ingress,
                egress=egress,
                tags=args.ec2.tags,
                opts=opts,
            )

        self.bastion = None
        ssh: dict[str, Any] = {"cidr_blocks": args.ec2.bastion.allow or _PRIVATE}
        if args.has_bastion:
            inbound = _rule("SSH", _SSH_PORT, cidr_blocks=args.ec2.bastion.allow or _ANYWHERE)
            self.bastion = group("bastion", [inbound], [_rule("SSH to the hosts", _SSH_PORT, cidr_blocks=_ANYWHERE)])
            ssh = {"security_groups": [self.bastion.id]}
        among_nodes = [
            _rule("kubelet", 10250, self=True),
            _rule("VXLAN of Flannel and Cilium", 8472, protocol="udp", self=True),
            _rule("Health checks of Cilium", 4240, self=True),
        ]
        outbound = _rule("Packages and images", 0, protocol="-1", cidr_blocks=_ANYWHERE)
        self.nodes = group("nodes", [_rule("SSH", _SSH_PORT, **ssh), *among_nodes], [outbound])

        endpoint = args.endpoint
        allowed = endpoint.allow or (_PRIVATE if endpoint.internal else _ANYWHERE)
        callers = [_rule("API", endpoint.port, cidr_blocks=allowed)]
        if endpoint.internal:
            callers.append(_rule("API for the nodes", endpoint.port, security_groups=[self.nodes.id]))
        elif endpoint.allow and nat_addresses:
            # Nodes reach a public balancer through NAT.
            blocks = [pulumi.Output.concat(address, "/32") for address in nat_addresses]
            callers.append(_rule("API for the nodes", endpoint.port, cidr_blocks=blocks))
        self.balancer = group("balancer", callers, [_rule("API of the controllers", API_PORT, cidr_blocks=_ANYWHERE)])

        api = _rule("API", API_PORT, security_groups=[self.balancer.id, self.nodes.id])
        self.controllers = group("controllers", [api, _rule("etcd", 2379, to_port=2380, self=True)], [])


def _rule(description: str, port: int, **rest: Any) -> dict[str, Any]:
    return {"description": description, "protocol": "tcp", "from_port": port, "to_port": port, **rest}
