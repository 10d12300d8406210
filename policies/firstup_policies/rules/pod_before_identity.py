from itertools import product

from firstup_policies.graph import Graph, Resource
from firstup_policies.rules.example import NODE_GROUP, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, not_awaited
from firstup_policies.stack import accounts, catalog, objects, software, types
from firstup_policies.stack.references import Groups
from firstup_policies.stack.stack import Stack

_NEVER = "A pod that is admitted before its identity gets no AWS credentials, and stays so until it is recreated."
_LATE = (
    "Its pods may start before their AWS credentials work. On destroy they can lose them before they have cleaned up."
)


def find(stack: Stack) -> Verdicts:
    graph, clusters = stack.graph, stack.clusters.all
    # Nothing ties the name of another stack's cluster to its kubeconfig, so there the account alone must match.
    elsewhere = [one for cluster in clusters if not cluster.resource for one in cluster.of_type(types.POD_IDENTITY)]
    for cluster in clusters:
        associations = cluster.of_type(types.POD_IDENTITY) or ([] if cluster.resource else elsewhere)
        if not (associations or cluster.of_type(accounts.ACCOUNT_PATCH)):
            continue
        by_account, annotated = _by_account(graph, associations), accounts.annotated_accounts(graph, cluster)
        agents = [] if cluster.supplies_own_nodes else software.installed(cluster).get(catalog.IDENTITY_AGENT, [])
        for subject in accounts.pod_owners(cluster):
            keys = accounts.runs_as(graph, subject)
            own = by_account.find(keys)
            support = [policy for association in own for policy in stack.policies_of(association, "roleArn")]
            support += agents if own else []
            # A patch that follows the pods' owner is for an account that the owner makes.
            own += [r for r in annotated.find(keys) if r.type == accounts.ACCOUNT_PATCH and not r.after(subject)]
            if needs := not_awaited(subject, own + support):
                yield Race(subject, needs, _NEVER if not_awaited(subject, own) else _LATE)


def _by_account(graph: Graph, associations: list[Resource]) -> Groups:
    groups = Groups()
    for one in associations:
        namespaces = objects.name_keys(graph, one.get("namespace"), one, types.NAMESPACE, "namespace")
        names = objects.name_keys(graph, one.get("serviceAccount"), one, types.SERVICE_ACCOUNT, "serviceAccount")
        groups.add(product(namespaces, names), one)
    return groups


RULE = Rule(
    "pod-before-identity",
    "mandatory",
    find,
    summary=(
        "Pods can start before their EKS Pod Identity association, their role's policies or the Pod Identity agent."
    ),
    why="""
        EKS injects AWS credentials into a pod when the pod is admitted, and only if a Pod Identity association for the
        pod's service account exists by then. The association gives the service account as a plain string, which creates
        no dependency. A patch that adds the IRSA annotation to an existing service account must come first too.

        The rule finds the service account in the pod spec, in the chart's values, or in the defaults of known charts
        and add-ons.
    """,
    silent=(
        "The EKS add-on declares its own Pod Identity association or IAM role.",
        "No association in the stack matches the pods' namespace and service account.",
    ),
    example=Example(
        setup=(
            eks_cluster(),
            NODE_GROUP,
            """
            agent = aws.eks.Addon("agent", cluster_name=cluster.name, addon_name="eks-pod-identity-agent")
            identity = aws.eks.PodIdentityAssociation(
                "efs",
                cluster_name=cluster.name,
                namespace="kube-system",
                service_account="efs-csi-controller-sa",
                role_arn="arn:aws:iam::111122223333:role/efs-csi",
            )
            """,
        ),
        wrong="""
            # Wrong: the driver's pods can start before the association exists.
            aws.eks.Addon(
                "efs",
                cluster_name=cluster.name,
                addon_name="aws-efs-csi-driver",
                opts=pulumi.ResourceOptions(depends_on=[workers, agent]),
            )
        """,
        right="""
            aws.eks.Addon(
                "efs",
                cluster_name=cluster.name,
                addon_name="aws-efs-csi-driver",
                opts=pulumi.ResourceOptions(depends_on=[workers, agent, identity]),
            )
        """,
    ),
)
