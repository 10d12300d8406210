"""What must exist before a cluster's API lets the deployer in."""

from firstup_policies.graph import Resource
from firstup_policies.graph.values import is_false, items, strings, text
from firstup_policies.stack import types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.pools import is_empty
from firstup_policies.stack.stack import Stack


def first_pools(cluster: Cluster) -> list[Resource]:
    """The pools, one of which a Kapsule cluster needs before its API has a name."""
    if not cluster.made_as(types.KAPSULE_CLUSTER) or cluster.supplies_own_nodes:
        return []
    return [pool for pool in cluster.of_type(types.KAPSULE_POOL) if not is_empty(pool)]


def creator_setting(cluster: Cluster) -> object:
    return cluster.resource and cluster.resource.get("accessConfig", "bootstrapClusterCreatorAdminPermissions")


def admin_grants(cluster: Cluster) -> list[Resource]:
    """The cluster-wide grants that could be a deployer's."""
    return [
        grant
        for grant in cluster.of_type(types.ACCESS_POLICY, types.ACCESS_ENTRY)
        if any(text(policy, "accessScope", "type") != "namespace" for policy in _writing_policies(grant))
    ]


def missing_grants(
    stack: Stack, cluster: Cluster, client: Resource, login: str
) -> tuple[list[Resource], list[Resource]]:
    """The grants that a client should wait for one of, and all those that would let it in.

    `login` is the input that holds its credentials. If that names a role, only the role's own grants count.
    """
    if not cluster.made_as(types.EKS_CLUSTER):
        return [], []
    entries = [entry for entry in cluster.of_type(types.ACCESS_ENTRY) if entry.get("kubernetesGroups")]
    writers = filter(_writing_policies, cluster.of_type(types.ACCESS_POLICY, types.ACCESS_ENTRY))
    grants = list(dict.fromkeys([*writers, *entries]))
    own = [grant for grant in grants if _authenticates_as(stack, client, login, grant)]
    if own:
        return own, own
    return (admin_grants(cluster), grants) if is_false(creator_setting(cluster)) else ([], [])


def _writing_policies(grant: Resource) -> list[object]:
    """An access entry of aws-native holds its policies itself."""
    policies = [grant.inputs] if grant.type == types.ACCESS_POLICY else items(grant.inputs, "accessPolicies")
    return [policy for policy in policies if not text(policy, "policyArn").endswith("ViewPolicy")]


def _authenticates_as(stack: Stack, client: Resource, login: str, grant: Resource) -> bool:
    if texts := strings(client.get(login)):
        arn = grant.text("principalArn")
        return bool(arn) and any(f"{arn}{end}" in f"{text}\n" for text in texts for end in "\"'\r\n ,]")
    principals = stack.references.targets(grant, "principalArn", types.ROLE)
    return any(source in principals for source in stack.graph.sources(client, login))
