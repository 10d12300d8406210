from collections.abc import Hashable

from firstup_policies.graph import Resource
from firstup_policies.rules.example import Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_ROLE_INPUTS = {types.NODE_GROUP: "nodeRoleArn", types.FARGATE_PROFILE: "podExecutionRoleArn"}
_REFUSED = "A principal can have one entry, so the later create fails with ResourceInUseException."
_BY_EKS = "Remove the access entry. EKS creates and deletes that one itself."


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        entries: dict[Hashable, Resource] = {}
        for entry in sorted(cluster.of_type(types.ACCESS_ENTRY), key=lambda resource: resource.urn):
            if (principal := _principal(stack, entry, "principalArn")) is None:
                continue
            if (first := entries.setdefault(principal, entry)) is not entry:
                fix = "Keep one of the two entries, and give it the groups and policies of both."
                yield Race(entry, [], f"{first.label} is for the same principal. {_REFUSED}", fix=fix, related=[first])
        users = [(pool, path) for token, path in _ROLE_INPUTS.items() for pool in cluster.of_type(token)]
        users += [(eks, "computeConfig.nodeRoleArn")] if (eks := cluster.made_as(types.EKS_CLUSTER)) else []
        for user, path in users if entries else ():
            role = _principal(stack, user, path)
            # EKS leaves an entry alone that exists by then.
            if role in entries and not user.after(entries[role]):
                harm = f"EKS makes an entry for the same role when it creates {user.label}. {_REFUSED}"
                yield Race(entries.pop(role), [], harm, fix=_BY_EKS, related=[user])


def _principal(stack: Stack, resource: Resource, path: str) -> Hashable:
    """None unless the input evidently names one."""
    targets = stack.references.targets(resource, path, types.ROLE, types.USER)
    return targets[0] if len(targets) == 1 else resource.text(*path.split(".")) or None


RULE = Rule(
    "entry-with-two-owners",
    "mandatory",
    find,
    summary="Two EKS access entries are for one IAM principal, or the program declares an entry that EKS makes itself.",
    why="""
        A cluster has at most one access entry for each IAM principal, and EKS refuses a second one. EKS itself makes
        the entries for the roles of managed node groups, of Fargate profiles, and of the built-in pools of Auto Mode.
        If the program declares such an entry too, the result depends on which of the two is faster.
    """,
    silent=(
        "The node group or Fargate profile depends on the entry, and so finds it in place.",
        "The entry is for the cluster's creator. EKS makes that entry too, but the graph does not show who deploys.",
    ),
    example=Example(
        setup=(
            eks_cluster('access_config={"authentication_mode": "API"}'),
            """
            ci = {"cluster_name": cluster.name, "principal_arn": "arn:aws:iam::111122223333:role/ci"}
            """,
        ),
        wrong="""
            # Wrong: both entries are for the same role.
            aws.eks.AccessEntry("ci-deploys", kubernetes_groups=["deployers"], **ci)
            aws.eks.AccessEntry("ci-tests", kubernetes_groups=["testers"], **ci)
        """,
        right="""
            aws.eks.AccessEntry("ci", kubernetes_groups=["deployers", "testers"], **ci)
        """,
    ),
)
