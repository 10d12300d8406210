from firstup_policies.graph.values import HIDDEN
from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Undecided, Verdicts
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_HARM = (
    "EKS creates that log group itself if it is missing, and the declared one then fails with 'already exists'. "
    "On destroy EKS can create it again, and leave it behind."
)


def find(stack: Stack) -> Verdicts:
    for group in stack.graph.of_type(types.LOG_GROUP):
        if group.get("name") is HIDDEN:
            for source in stack.graph.sources(group, "name"):
                if source.type == types.EKS_CLUSTER and source.get("enabledClusterLogTypes"):
                    yield Undecided(source, f"the name of {group.label} is not known yet, and may be that of its logs")
        prefix, _, rest = group.text("name").partition("/aws/eks/")
        if prefix or not rest.endswith("/cluster"):
            continue
        for cluster in stack.references.named(rest.removesuffix("/cluster"), group, types.EKS_CLUSTER):
            if cluster.get("enabledClusterLogTypes") and not cluster.is_external and not cluster.after(group):
                fix = f"Fix the cluster's name, spell it out in {group.label}, and add that to the cluster's dependsOn."
                yield Race(cluster, [group], _HARM, fix=fix if group.after(cluster) else "")


RULE = Rule(
    "cluster-before-log-group",
    "mandatory",
    find,
    summary=(
        "An EKS cluster with control-plane logging does not depend on the log group that the stack declares for it."
    ),
    why="""
        An EKS control plane logs to the CloudWatch log group `/aws/eks/NAME/cluster`, and creates that log group if it
        is missing. A stack that declares the log group, for example to set its retention, must create the log group
        before the cluster. The cluster then needs a fixed name, because the log group's name contains the cluster's
        name.
    """,
    silent=(
        "Control-plane logging is off.",
        "The log group's name does not match the cluster's name, as when Pulumi generates the cluster's name.",
    ),
    example=Example(
        setup=(
            """
            logs = aws.cloudwatch.LogGroup("audit", name="/aws/eks/shop-prod/cluster", retention_in_days=90)
            """,
        ),
        wrong="""
            # Wrong: EKS can create the log group first, and Pulumi then fails with "already exists".
            aws.eks.Cluster(
                "shop",
                name="shop-prod",
                role_arn="arn:aws:iam::111122223333:role/eks-cluster",
                vpc_config={"subnet_ids": ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]},
                enabled_cluster_log_types=["audit"],
            )
        """,
        right="""
            aws.eks.Cluster(
                "shop",
                name="shop-prod",
                role_arn="arn:aws:iam::111122223333:role/eks-cluster",
                vpc_config={"subnet_ids": ["subnet-0a1b2c3d", "subnet-4e5f6a7b"]},
                enabled_cluster_log_types=["audit"],
                opts=pulumi.ResourceOptions(depends_on=[logs]),
            )
        """,
    ),
)
