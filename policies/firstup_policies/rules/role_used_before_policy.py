import re

from firstup_policies.graph import Resource
from firstup_policies.graph.values import strings
from firstup_policies.rules.rule import Race, Rule, Verdicts, not_awaited
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_ROLE_INPUTS = {
    types.EKS_CLUSTER: ("roleArn", "computeConfig.nodeRoleArn"),
    types.NODE_GROUP: ("nodeRoleArn",),
    types.FARGATE_PROFILE: ("podExecutionRoleArn",),
    types.ADDON: ("serviceAccountRoleArn",),
}
_ESSENTIAL = re.compile(r":aws:policy/(AmazonEKS|AmazonEC2ContainerRegistry(ReadOnly|PullOnly))")
_HARM = (
    "It may start before its role has those rights. On destroy they can be detached first, "
    "which leaves network interfaces or security groups behind that block the VPC."
)


def find(stack: Stack) -> Verdicts:
    uses = [(r, r, path) for token, paths in _ROLE_INPUTS.items() for r in stack.graph.of_type(token) for path in paths]
    for group in stack.graph.of_type(types.AUTOSCALING_GROUP):
        for settings in stack.clusters.launch_settings(group) if stack.clusters.of(group) else ():
            profiles = stack.references.targets(settings, "iamInstanceProfile", types.INSTANCE_PROFILE)
            uses += [(group, profile, "role") for profile in profiles]
    needs: dict[Resource, list[Resource]] = {}
    for subject, holder, path in uses:
        roles = stack.references.targets(holder, path, types.ROLE)
        built_in = {arn for role in roles for arn in strings(role.get("managedPolicyArns"))}
        for policy in stack.policies_of(holder, path):
            arn = policy.text("policyArn")
            # An add-on's role exists for that add-on, so all of its policies matter.
            if arn not in built_in and (subject.type == types.ADDON or _ESSENTIAL.search(arn)):
                needs.setdefault(subject, []).append(policy)
    for subject, policies in needs.items():
        if missing := not_awaited(subject, policies):
            yield Race(subject, missing, _HARM)


RULE = Rule(
    "role-used-before-policy",
    "advisory",
    find,
    summary="A cluster, pool or add-on waits for its IAM role, but not for the policies attached to it.",
    why="""
        Naming a role orders a resource after the role alone. The attachments usually win the race on create. On
        destroy they go at once, and EKS is left without the rights to clean up.
    """,
    silent=(
        "for policies set on the role itself, or attached in another stack",
        "for policies that a cluster or node does not need to run, such as SSM's and your own",
    ),
    example="""
          cluster = eks("shop")
          worker = role("worker")
          arn = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"
          rights = aws.iam.RolePolicyAttachment("networking", role=worker.name, policy_arn=arn)
        - node_group("workers", cluster, node_role_arn=worker.arn)
        + node_group("workers", cluster, after(rights), node_role_arn=worker.arn)
    """,
)
