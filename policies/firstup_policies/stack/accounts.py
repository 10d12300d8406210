"""The service accounts that pods run as, and the IAM roles that those stand for."""

from collections.abc import Hashable
from itertools import product

from firstup_policies.graph import Graph, Resource
from firstup_policies.graph.values import HIDDEN, dig, text, walk
from firstup_policies.stack import catalog, objects, software, types
from firstup_policies.stack.clusters import Cluster
from firstup_policies.stack.pods import WORKLOADS
from firstup_policies.stack.references import Groups
from firstup_policies.stack.stack import Stack

ACCOUNT_PATCH = f"{types.SERVICE_ACCOUNT}Patch"
_ROLE_ANNOTATION = "eks.amazonaws.com/role-arn"
_MACHINE_SERVICES = ('"ec2.amazonaws.com"', '"eks.amazonaws.com"')


def pod_owners(cluster: Cluster) -> list[Resource]:
    return cluster.of_type(*software.INSTALLERS, *WORKLOADS, types.DAEMON_SET)


def runs_as(graph: Graph, owner: Resource) -> list[Hashable]:
    """The namespace and name of each account that its pods run as, where the graph shows them."""
    namespaces = objects.name_keys(graph, objects.namespace_of(owner), owner, types.NAMESPACE, "namespace", "metadata")
    return list(product(namespaces, _account_names(graph, owner)))


def annotated_accounts(graph: Graph, cluster: Cluster) -> Groups:
    """The service accounts that name a role, and the patches that make one do so, by the keys of `runs_as`."""
    groups = Groups()
    for account in cluster.of_type(types.SERVICE_ACCOUNT, ACCOUNT_PATCH):
        if objects.annotation(account, _ROLE_ANNOTATION):
            namespaces = objects.name_keys(graph, objects.namespace_of(account), account, types.NAMESPACE, "metadata")
            groups.add(product(namespaces, [account.text("metadata", "name") or account]), account)
    return groups


def annotated_roles(stack: Stack, holder: Resource) -> list[Resource]:
    """The roles that a service account, or the values of a release or an add-on, name for IRSA."""
    name = {types.RELEASE: "values", types.ADDON: "configurationValues"}.get(holder.type, "metadata")
    settings = software.settings(holder) if holder.type in software.INSTALLERS else holder.get(name)
    arns = [value for key, value in walk(settings) if key == _ROLE_ANNOTATION]
    roles = [role for arn in arns if type(arn) is str for role in stack.references.named(arn, holder, types.ROLE)]
    if settings is HIDDEN or HIDDEN in arns:
        # The same values can also name a role for nodes.
        sources = [source for source in stack.graph.sources(holder, name) if source.type == types.ROLE]
        roles += [r for r in sources if not any(service in r.text("assumeRolePolicy") for service in _MACHINE_SERVICES)]
    return list(dict.fromkeys(roles))


def _account_names(graph: Graph, owner: Resource) -> set[Hashable]:
    if owner.type not in software.INSTALLERS:
        name = dig(objects.pod_template(owner), "spec", "serviceAccountName") or "default"
        return objects.name_keys(graph, name, owner, types.SERVICE_ACCOUNT, "spec")
    if owner.get("podIdentityAssociations") or owner.get("serviceAccountRoleArn"):
        return set()
    stated: set[Hashable] = set()
    for key, value in walk(software.settings(owner)):
        if key in ("serviceAccount", "serviceAccountName"):
            name = text(value) or dig(value, "name")
            stated |= objects.name_keys(graph, name, owner, types.SERVICE_ACCOUNT, "values")
    name = software.name_of(owner)
    # By convention, a chart names its account after the release or after itself.
    defaults = catalog.lookup(name).service_accounts or (name, owner.text("name"), f"{owner.text('name')}-{name}")
    return stated or {"aws-node" if name == "vpc-cni" else name, *defaults}
