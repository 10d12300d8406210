"""The launch template that firstup makes for a pool."""

import base64
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup.eks.context import EksContext
from firstup.eks.node_config import NodeSettings
from firstup.eks.pool_args import EksNodePoolArgs
from firstup.eks.user_data import prepared
from firstup.kube.objects import with_integers
from firstup.spec.messages import reported_at


def make_template(
    pool: pulumi.ComponentResource,
    args: EksNodePoolArgs,
    context: EksContext,
    name_prefix: pulumi.Output[Any],
    tags: pulumi.Output[dict[str, str]],
) -> aws.ec2.LaunchTemplate:
    name, disk = pool.pulumi_resource_name, args.disk
    volume: Any = {
        "volume_size": disk.size,
        "volume_type": disk.type,
        "iops": disk.needed_iops,
        "throughput": disk.throughput,
        "encrypted": "true",
        "kms_key_id": disk.kms_key_arn,
        "delete_on_termination": "true",
    }
    metadata: Any = {
        "http_endpoint": "enabled",
        "http_tokens": "required",
        "http_put_response_hop_limit": args.metadata_hop_limit,
        "http_protocol_ipv6": "enabled" if context.is_ipv6 else None,
    }
    groups = None
    if args.security_group_ids is not None:
        # EKS adds the cluster's group only to a template that names none.
        both = pulumi.Output.all(context.cluster.vpc_config.cluster_security_group_id, args.security_group_ids)
        groups = both.apply(lambda known: [known[0], *known[1]])
    reservation = args.capacity_reservation
    instance_tags = tags.apply(lambda known: {"Name": name, **known})
    return aws.ec2.LaunchTemplate(
        name,
        name_prefix=name_prefix,
        image_id=args.ami_id,
        # Bottlerocket keeps its system on the first volume, and everything else on the second.
        block_device_mappings=[{"device_name": "/dev/xvdb" if args.is_bottlerocket else "/dev/xvda", "ebs": volume}],
        metadata_options=metadata,
        capacity_reservation_specification=None if reservation is None else _reservation(reservation),
        vpc_security_group_ids=groups,
        user_data=_user_data(name, args, context),
        # A node group's own tags do not reach its instances.
        tag_specifications=[
            {"resource_type": kind, "tags": instance_tags} for kind in ("instance", "volume", "network-interface")
        ],
        tags=tags,
        opts=child_of(pool),
    )


def _reservation(given: pulumi.Input[str]) -> Any:
    def target(known: str) -> dict[str, Any]:
        key = "capacityReservationResourceGroupArn" if known.startswith("arn:") else "capacityReservationId"
        return {"capacityReservationTarget": {key: known}}

    return pulumi.Output.from_input(given).apply(target)


def _user_data(name: str, args: EksNodePoolArgs, context: EksContext) -> pulumi.Output[str] | None:
    if all(one is None for one in (args.user_data, args.max_pods, args.kubelet, args.nodeadm, args.ami_id)):
        return None

    def encoded(known: list[Any]) -> str:
        text, *settings = with_integers(known)
        with reported_at(name):
            return base64.b64encode(prepared(text, args.image_family, NodeSettings(*settings)).encode()).decode()

    joining = None if args.ami_id is None else _joining(args, context.cluster)
    parts = [args.user_data or "", args.max_pods, args.kubelet or {}, args.nodeadm or {}, joining]
    return pulumi.Output.all(*parts).apply(encoded)


def _joining(args: EksNodePoolArgs, cluster: aws.eks.Cluster) -> dict[str, Any]:
    return {
        "name": cluster.name,
        "endpoint": cluster.endpoint,
        "authority": cluster.certificate_authority.data,
        "services": cluster.kubernetes_network_config.apply(lambda one: one.service_ipv6_cidr or one.service_ipv4_cidr),
        # EKS would add them only after the node has joined, and by then pods may have landed on it.
        "labels": args.labels,
        "taints": [taint.as_kubernetes() for taint in args.taints],
    }
