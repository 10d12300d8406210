from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_HARM = "EKS refuses a policy for a principal that has no access entry yet, so the create may fail."
_PRINCIPAL = ("principalArn", types.ROLE, types.USER)


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        entries = stack.references.group(cluster.of_type(types.ACCESS_ENTRY), *_PRINCIPAL)
        for association in cluster.of_type(types.ACCESS_POLICY):
            needs = entries.find(stack.references.identities(association, *_PRINCIPAL))
            if needs and not association.after_any(needs):
                yield Race(association, needs, _HARM, any_of=True)


RULE = Rule(
    "association-before-entry",
    "mandatory",
    find,
    summary="An EKS access policy association does not depend on the access entry of its IAM principal.",
    why="""
        EKS refuses to associate an access policy with a principal that has no access entry. The entry and the
        association both refer to the cluster and the principal, but not to each other, so Pulumi creates them at the
        same time. To create the dependency, take the principal's ARN from the output of the access entry.
    """,
    silent=("EKS or another stack creates the access entry.",),
    example=Example(
        setup=(
            eks_cluster('access_config={"authentication_mode": "API"}'),
            """
            support = "arn:aws:iam::111122223333:role/support"
            entry = aws.eks.AccessEntry("support", cluster_name=cluster.name, principal_arn=support)
            """,
        ),
        wrong="""
            # Wrong: the association is created at the same time as the entry.
            aws.eks.AccessPolicyAssociation(
                "support-view",
                cluster_name=cluster.name,
                principal_arn=support,
                policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
                access_scope={"type": "cluster"},
            )
        """,
        right="""
            aws.eks.AccessPolicyAssociation(
                "support-view",
                cluster_name=cluster.name,
                principal_arn=entry.principal_arn,
                policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
                access_scope={"type": "cluster"},
            )
        """,
    ),
)
