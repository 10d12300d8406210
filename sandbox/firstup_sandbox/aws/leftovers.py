"""What a cluster leaves in its subnets: load balancers, which stay, and the CNI's interfaces, which go in the end."""

import contextlib
from collections.abc import Iterator

from botocore.exceptions import ClientError
from moto.ec2.models import ec2_backends
from moto.elb.models import elb_backends
from moto.elbv2.models import elbv2_backends

from firstup_sandbox.aws.calls import AwsError, Scope
from firstup_sandbox.aws.clients import client
from firstup_sandbox.core import delays
from firstup_sandbox.core.world import World

KARPENTER_INSTANCE = "Primary network interface of a Karpenter node"
_LEAKING_SHARE = 0.4
_CNI_DESCRIPTION = "aws-K8S-"
_CLUSTER_TAGS = {"elbv2.k8s.aws/cluster", "eks:eks-cluster-name", "kubernetes.io/service-name"}


def leaks(world: World, group: str) -> bool:
    """Whether a node group's nodes end while the CNI is attaching an interface. With typical timing they do not."""
    return (rng := world.seeded_rng(f"leak {group}")) is not None and rng.random() < _LEAKING_SHARE


def leave_interface(world: World, scope: Scope, cluster: str, subnet_id: str, instance_id: str) -> None:
    ec2 = client("ec2", scope.region, scope.caller)
    tags = {"cluster.k8s.amazonaws.com/name": cluster, "node.k8s.amazonaws.com/instance_id": instance_id}
    tag_list = [{"Key": key, "Value": value} for key, value in tags.items()]
    interface = ec2.create_network_interface(
        SubnetId=subnet_id,
        Description=_CNI_DESCRIPTION + instance_id,
        TagSpecifications=[{"ResourceType": "network-interface", "Tags": tag_list}],
    )["NetworkInterface"]["NetworkInterfaceId"]
    subject = f"ec2/{interface}"
    seconds = world.draw(delays.INTERFACE_LINGERS, subject)
    world.journal.record(subject, "detached", delay=seconds)

    def collect() -> None:
        with contextlib.suppress(ClientError):  # Someone was quicker.
            ec2.delete_network_interface(NetworkInterfaceId=interface)
            world.journal.record(subject, "collected")

    world.later(seconds, collect)


def refuse_if_held(scope: Scope, subnet_id: str) -> None:
    """Call it with moto's lock held."""
    refusal = f"{subnet_id} has dependencies and cannot be deleted"
    if balancer := next(_balancers_in(scope, subnet_id), None):
        message = f"{refusal}: the load balancer {balancer}, which a cluster made, still uses it."
        raise AwsError(400, "DependencyViolation", message, hazard="balancer-left-behind", subject=f"ec2/{subnet_id}")
    for interface in ec2_backends[scope.account][scope.region].enis.values():
        if interface.subnet.id == subnet_id and interface.description == KARPENTER_INSTANCE:
            message = f"{refusal}: an instance that Karpenter launched still runs in it."
            raise AwsError(400, "DependencyViolation", message, hazard="nodes-left-behind", subject=f"ec2/{subnet_id}")
        if interface.subnet.id == subnet_id and (interface.description or "").startswith(_CNI_DESCRIPTION):
            # No hazard: no edge could prevent this, and the provider retries for long enough.
            raise AwsError(400, "DependencyViolation", f"{refusal}: the network interface {interface.id} is in it.")


def _balancers_in(scope: Scope, subnet_id: str) -> Iterator[str]:
    for classic in elb_backends[scope.account][scope.region].load_balancers.values():
        if subnet_id in classic.subnets and _CLUSTER_TAGS & classic.tags.keys():
            yield classic.name
    backend = elbv2_backends[scope.account][scope.region]
    for arn, balancer in backend.load_balancers.items():
        tags = backend.tagging_service.get_tag_dict_for_resource(arn)
        if any(subnet.id == subnet_id for subnet in balancer.subnets) and _CLUSTER_TAGS & tags.keys():
            yield balancer.name
