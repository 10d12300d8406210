import re
from collections import defaultdict

from firstup_policies.graph import Resource
from firstup_policies.graph.values import strings
from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, not_awaited
from firstup_policies.stack import accounts, software, types
from firstup_policies.stack.machines import MACHINES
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
_POD_HARM = (
    "Its pods may start before their role works. On destroy the rights can go first, "
    "and then the pods cannot remove what they made in AWS."
)


def find(stack: Stack) -> Verdicts:
    for needs, harm in ((_of_cloud_resources(stack), _HARM), (_of_pods(stack), _POD_HARM)):
        for subject, policies in needs.items():
            if missing := not_awaited(subject, policies):
                yield Race(subject, missing, harm)


def _of_cloud_resources(stack: Stack) -> dict[Resource, list[Resource]]:
    uses = [(r, r, path) for token, paths in _ROLE_INPUTS.items() for r in stack.graph.of_type(token) for path in paths]
    for machines in filter(stack.clusters.of, stack.graph.of_type(*MACHINES)):
        uses += [(machines, profile, "role") for profile in stack.machines.profiles(machines)]
    needs = defaultdict(list)
    for subject, holder, path in uses:
        roles = stack.references.targets(holder, path, types.ROLE)
        built_in = {arn for role in roles for arn in strings(role.get("managedPolicyArns"))}
        for policy in stack.policies_of(holder, path):
            arn = policy.text("policyArn")
            # An add-on's role exists for that add-on, so all of its policies matter.
            if arn not in built_in and (subject.type == types.ADDON or _ESSENTIAL.search(arn)):
                needs[subject].append(policy)
    return needs


def _of_pods(stack: Stack) -> dict[Resource, list[Resource]]:
    """Of those that take their role through IRSA."""
    graph = stack.graph
    needs: dict[Resource, list[Resource]] = defaultdict(list)
    for cluster in stack.clusters.all if graph.of_type(types.ROLE) else ():
        annotated = accounts.annotated_accounts(graph, cluster)
        issuers = [r for r in graph.of_type(types.OIDC_PROVIDER) if cluster.resource in graph.sources(r, "url")]
        for subject in accounts.pod_owners(cluster) if annotated else cluster.of_type(*software.INSTALLERS):
            holders = [subject] if subject.type in software.INSTALLERS else []
            holders += annotated.find(accounts.runs_as(graph, subject)) if annotated else []
            for role in (role for holder in holders for role in accounts.annotated_roles(stack, holder)):
                # A policy that follows the pods' owner names something that the owner makes.
                needs[subject] += [need for need in stack.attached_to(role) + issuers if not need.after(subject)]
    return needs


RULE = Rule(
    "role-used-before-policy",
    "advisory",
    find,
    summary=("A cluster, node pool, add-on or workload depends on its IAM role, but not on the role's policies."),
    why="""
        A resource that refers to an IAM role depends on the role only, and not on the role's policy attachments. On
        create, the attachments usually finish in time. On destroy, Pulumi deletes the attachments at once, which leaves
        EKS without the permissions to clean up.

        A Helm release or workload has a role if its service account has the annotation `eks.amazonaws.com/role-arn`
        (IRSA). Its pods also need the cluster's OpenID Connect provider.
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
