import re

from firstup_policies.graph import Resource
from firstup_policies.graph.values import strings
from firstup_policies.rules.example import Example, eks_cluster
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
    summary=(
        "A cluster, node pool or add-on depends on its IAM role, but not on the policies that are attached to the role."
    ),
    why="""
        A resource that refers to an IAM role depends on the role only, and not on the role's policy attachments. On
        create, the attachments usually finish in time. On destroy, Pulumi deletes the attachments at once, which leaves
        EKS without the permissions to clean up.
    """,
    silent=(
        "The policies are set on the role resource itself, or another stack attaches them.",
        (
            "A cluster or node does not need the policy to run, as with the Systems Manager policies and your own "
            "policies."
        ),
    ),
    example=Example(
        setup=(
            eks_cluster(),
            """
            trust = {
                "Effect": "Allow",
                "Action": "sts:AssumeRole",
                "Principal": {"Service": "ec2.amazonaws.com"},
            }
            document = pulumi.Output.json_dumps({"Version": "2012-10-17", "Statement": [trust]})
            role = aws.iam.Role("node", assume_role_policy=document)
            attachments = [
                aws.iam.RolePolicyAttachment(name, role=role.name, policy_arn=f"arn:aws:iam::aws:policy/{name}")
                for name in (
                    "AmazonEKSWorkerNodePolicy",
                    "AmazonEKS_CNI_Policy",
                    "AmazonEC2ContainerRegistryPullOnly",
                )
            ]
            """,
        ),
        wrong="""
            # Wrong: the node group depends on the role, but not on the attachments.
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn=role.arn,
                subnet_ids=subnet_ids,
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
            )
        """,
        right="""
            workers = aws.eks.NodeGroup(
                "workers",
                cluster_name=cluster.name,
                node_role_arn=role.arn,
                subnet_ids=subnet_ids,
                scaling_config={"min_size": 2, "desired_size": 2, "max_size": 4},
                opts=pulumi.ResourceOptions(depends_on=attachments),
            )
        """,
    ),
)
