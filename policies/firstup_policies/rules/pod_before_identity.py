from collections.abc import Hashable
from itertools import product

from firstup_policies.graph import Graph, Resource
from firstup_policies.graph.values import dig, text, walk
from firstup_policies.rules.example import NODE_GROUP, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Verdicts, not_awaited
from firstup_policies.stack import catalog, objects, software, types
from firstup_policies.stack.pods import WORKLOADS
from firstup_policies.stack.references import Groups
from firstup_policies.stack.stack import Stack

_NEVER = "A pod that is admitted before its association gets no AWS credentials, and stays so until it is recreated."
_LATE = (
    "Its pods may start before their AWS credentials work. On destroy they can lose them before they have cleaned up."
)


def find(stack: Stack) -> Verdicts:
    graph = stack.graph
    for cluster in stack.clusters.all:
        if not (associations := cluster.of_type(types.POD_IDENTITY)):
            continue
        by_account = Groups()
        for association in associations:
            namespaces = objects.name_keys(
                graph, association.get("namespace"), association, types.NAMESPACE, "namespace"
            )
            account = association.get("serviceAccount")
            accounts = objects.name_keys(graph, account, association, types.SERVICE_ACCOUNT, "serviceAccount")
            by_account.add(product(namespaces, accounts), association)
        agents = [] if cluster.supplies_own_nodes else software.installed(cluster).get(catalog.IDENTITY_AGENT, [])
        for subject in cluster.of_type(*software.INSTALLERS, *WORKLOADS, types.DAEMON_SET):
            namespace = objects.namespace_of(subject)
            namespaces = objects.name_keys(graph, namespace, subject, types.NAMESPACE, "namespace", "metadata")
            own = by_account.find(product(namespaces, _accounts(graph, subject)))
            policies = [policy for association in own for policy in stack.policies_of(association, "roleArn")]
            if own and (needs := not_awaited(subject, own + policies + agents)):
                yield Race(subject, needs, _NEVER if not_awaited(subject, own) else _LATE)


def _accounts(graph: Graph, subject: Resource) -> set[Hashable]:
    """The service accounts that its pods run as, where the graph shows them."""
    if subject.type not in software.INSTALLERS:
        name = dig(objects.pod_template(subject), "spec", "serviceAccountName") or "default"
        return objects.name_keys(graph, name, subject, types.SERVICE_ACCOUNT, "spec")
    if subject.get("podIdentityAssociations") or subject.get("serviceAccountRoleArn"):
        return set()
    stated: set[Hashable] = set()
    for key, value in walk(software.settings(subject)):
        if key in ("serviceAccount", "serviceAccountName"):
            name = text(value) or dig(value, "name")
            stated |= objects.name_keys(graph, name, subject, types.SERVICE_ACCOUNT, "values")
    name = software.name_of(subject)
    # By convention, a chart names its account after the release or after itself.
    defaults = catalog.lookup(name).service_accounts or (name, subject.text("name"), f"{subject.text('name')}-{name}")
    return stated or {"aws-node" if name == "vpc-cni" else name, *defaults}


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
        no dependency.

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
