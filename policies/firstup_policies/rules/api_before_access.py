from firstup_policies.rules.example import EKS_KUBECONFIG, Example, eks_cluster
from firstup_policies.rules.rule import Race, Rule, Undecided, Verdicts
from firstup_policies.stack.access import admin_grants, creator_setting, missing_grants
from firstup_policies.stack.stack import Stack, gates, objects_not_after

_HARM = (
    "The deployer has no rights until then, so the create may be refused with 401 or 403, which is not retried. "
    "On destroy the grant can go first, and strand the object. "
    "A new grant takes some seconds to work, so also wait for a firstup.ApiGate that follows it."
)


def find(stack: Stack) -> Verdicts:
    for cluster in stack.clusters.all:
        for provider, objects in cluster.objects.items():
            needs, enough = missing_grants(stack, cluster, provider, "kubeconfig")
            if needs:
                for subject in objects_not_after({provider: objects}, enough + gates(cluster, "api")):
                    yield Race(subject, needs, _HARM, any_of=True, on_provider=True)
        eks, grants = cluster.resource, admin_grants(cluster)
        unstated = eks and eks.get("accessConfig") and creator_setting(cluster) is None
        if eks and unstated and grants and any(objects_not_after(cluster.objects, grants)):
            yield Undecided(
                eks, "accessConfig leaves out bootstrapClusterCreatorAdminPermissions, which may act as false"
            )


_CREATOR_IS_NO_ADMIN = """access_config={
    "authentication_mode": "API",
    "bootstrap_cluster_creator_admin_permissions": False,
}"""

RULE = Rule(
    "api-before-access",
    "mandatory",
    find,
    summary="A Kubernetes object on an EKS cluster does not depend on the access policy that authorizes the deployer.",
    why="""
        The deployer is the IAM principal as which Pulumi's Kubernetes provider authenticates. If the cluster's creator
        is not an administrator of the cluster, or the kubeconfig assumes another role, the deployer gets its
        permissions from an access policy association. The API server refuses an object that is created before that
        association. On destroy, an object cannot be deleted once the association is gone.

        If the kubeconfig names no role, a dependency on any association that grants write access satisfies the rule.
        EKS accepts an association some seconds before it takes effect, though. For the provider's first call to
        succeed, put a `firstup.ApiGate` between the association and the provider.
    """,
    silent=(
        "The cluster's creator is an administrator, and the kubeconfig names no role to which the stack grants access.",
        "The stack grants only read-only access, or only access to single namespaces.",
    ),
    example=Example(
        setup=(
            eks_cluster(_CREATOR_IS_NO_ADMIN),
            """
            deployer = "arn:aws:iam::111122223333:role/ci"
            entry = aws.eks.AccessEntry("ci", cluster_name=cluster.name, principal_arn=deployer)
            admin = aws.eks.AccessPolicyAssociation(
                "ci-admin",
                cluster_name=cluster.name,
                principal_arn=entry.principal_arn,
                policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy",
                access_scope={"type": "cluster"},
            )
            """,
            EKS_KUBECONFIG,
        ),
        wrong="""
            # Wrong: the provider can call the API server before the deployer has any permissions.
            provider = k8s.Provider("shop", kubeconfig=kubeconfig)
            k8s.core.v1.Namespace("orders", opts=pulumi.ResourceOptions(provider=provider))
        """,
        right="""
            provider = k8s.Provider(
                "shop",
                kubeconfig=kubeconfig,
                opts=pulumi.ResourceOptions(depends_on=[admin]),
            )
            k8s.core.v1.Namespace("orders", opts=pulumi.ResourceOptions(provider=provider))
        """,
    ),
)
