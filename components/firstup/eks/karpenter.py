"""What Karpenter needs in AWS beside its controller's role: a role for its nodes, and a queue of interruptions."""

import json
from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup.addons.context import AddonInstall, Installed
from firstup.aws.names import prefix_if_needed
from firstup.aws.tags import for_iam
from firstup.eks.node_role import make_node_role
from firstup.eks.own_network import DISCOVERY_TAG

if TYPE_CHECKING:
    from firstup.eks.context import EksContext

_PROFILE_NAME_LIMIT, _QUEUE_NAME_LIMIT, _RULE_NAME_LIMIT = 128, 80, 64
_KEPT_SECONDS = 300  # A Spot Instance has two minutes' notice, so an older message is of no use.
_EVENTS = {
    "health": ["AWS Health Event"],
    "ec2": [
        "EC2 Capacity Reservation Instance Interruption Warning",
        "EC2 Instance Rebalance Recommendation",
        "EC2 Instance State-change Notification",
        "EC2 Spot Instance Interruption Warning",
    ],
}


def prepare(install: AddonInstall, context: "EksContext") -> Installed:
    """The controller waits for all of it, so a destroy keeps it until the controller has ended its nodes."""
    name, parent, cluster, tags = install.name, install.parent, context.cluster, context.tags_with(None)
    role = make_node_role(name, parent, context, install.addon.args.node_policies, context.tags)
    # Karpenter could make one, but only through IAM, which a cluster with no NAT cannot reach.
    profile = aws.iam.InstanceProfile(
        f"{name}-node",
        name_prefix=prefix_if_needed(f"{name}-node", _PROFILE_NAME_LIMIT),
        role=role.name,
        tags=for_iam(context.tags, name),
        opts=child_of(parent),
    )
    entry = aws.eks.AccessEntry(
        f"{name}-node",
        cluster_name=cluster.name,
        principal_arn=role.arn,
        type="EC2_LINUX",
        tags=context.tags,
        opts=child_of(parent, *role.grants),
    )
    group = cluster.vpc_config.cluster_security_group_id
    tag = aws.ec2.Tag(
        f"{name}-discovery", resource_id=group, key=DISCOVERY_TAG, value=cluster.name, opts=child_of(parent)
    )
    queue, deliveries = _interruption_queue(name, parent, context.tags)
    outputs = {
        "node_role_arn": role.arn,
        "node_role_name": role.name,
        "instance_profile": profile.name,
        "queue_name": queue.name,
    }
    network = {"subnet_ids": context.node_subnet_ids, "security_group_id": group}
    return Installed(
        [profile, entry, tag, *deliveries, *context.before_pools],
        values={"settings": {"interruptionQueue": queue.name}},
        made={**outputs, **network, "queue_arn": queue.arn, "tags": tags},
        outputs=outputs,
    )


def _interruption_queue(name: str, parent: pulumi.Resource, tags: Any) -> tuple[aws.sqs.Queue, list[pulumi.Resource]]:
    queue = aws.sqs.Queue(
        name,
        name_prefix=prefix_if_needed(name, _QUEUE_NAME_LIMIT),
        message_retention_seconds=_KEPT_SECONDS,
        sqs_managed_sse_enabled=True,
        tags=tags,
        opts=child_of(parent),
    )
    rules = {
        source: aws.cloudwatch.EventRule(
            f"{name}-{source}",
            name_prefix=prefix_if_needed(f"{name}-{source}", _RULE_NAME_LIMIT),
            event_pattern=json.dumps({"detail-type": kinds, "source": [f"aws.{source}"]}),
            tags=tags,
            opts=child_of(parent),
        )
        for source, kinds in _EVENTS.items()
    }
    arns = pulumi.Output.all(queue.arn, *(rule.arn for rule in rules.values()))
    policy = aws.sqs.QueuePolicy(
        name, queue_url=queue.url, policy=arns.apply(lambda known: _queue_policy(*known)), opts=child_of(parent)
    )
    targets = [
        aws.cloudwatch.EventTarget(
            f"{name}-{source}", rule=rule.name, target_id="karpenter", arn=queue.arn, opts=child_of(parent)
        )
        for source, rule in rules.items()
    ]
    return queue, [policy, *targets]


def _queue_policy(queue: str, *rules: str) -> str:
    """A message ends a node, so only these rules may send one."""
    statements = [
        {
            "Effect": "Allow",
            "Principal": {"Service": "events.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": queue,
            "Condition": {"ArnEquals": {"aws:SourceArn": list(rules)}},
        },
        {
            "Effect": "Deny",
            "Principal": "*",
            "Action": "sqs:*",
            "Resource": queue,
            "Condition": {"Bool": {"aws:SecureTransport": "false"}},
        },
    ]
    return json.dumps({"Version": "2012-10-17", "Statement": statements}, sort_keys=True)
