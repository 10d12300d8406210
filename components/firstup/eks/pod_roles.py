"""An AWS role for an add-on's pods, in force before the first of them is admitted."""

from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup.addons.args import IdentityArgs
from firstup.addons.context import AddonInstall, Installed
from firstup.aws.roles import Role, make_role, partition_of, trust_service
from firstup.eks import catalog
from firstup.eks.gates.pod_identity import PodIdentityCheck
from firstup.eks.managed_addon import IRSA_ANNOTATION
from firstup.eks.statements import READ_VALUES, Values, dns_filters, uses_route53
from firstup.gates.resource import Gate

if TYPE_CHECKING:
    from firstup.eks.context import EksContext


def grant(install: AddonInstall, context: "EksContext") -> Installed:
    """Made whoever owns the add-on, so that a hand-over takes no rights from running pods."""
    identity, namespace = install.addon.identity or IdentityArgs(), install.addon.namespace
    account = identity.service_account or install.addon.name
    is_on_fargate = install.node_source is not None and install.node_source.selectors is not None
    if identity.mode == "irsa" or is_on_fargate:
        trust = context.oidc_provider_arn.apply(lambda arn: _trust_web_identity(arn, namespace, account))
        role = _role(install, context, identity, trust)
        annotated = {"annotations": {IRSA_ANNOTATION: role.arn}}
        is_cilium = (install.addon.name, install.addon.form) == ("cilium", "helm")
        values = {"serviceAccounts": {"operator": annotated}} if is_cilium else {"serviceAccount": annotated}
        return Installed(role.grants, values=values)

    role = _role(install, context, identity, _trust_pods(namespace, account))
    association = aws.eks.PodIdentityAssociation(
        install.name,
        cluster_name=context.cluster.name,
        namespace=namespace,
        service_account=account,
        role_arn=role.arn,
        tags=context.tags,
        opts=child_of(install.parent, *role.grants),
    )
    if install.addon.owner == "external" or not context.is_reachable:
        return Installed([association])
    # The association works some seconds after its create returns, and a pod admitted earlier never gets its role.
    gate = Gate(
        f"{install.name}-identity",
        kind=PodIdentityCheck,
        condition={"namespace": namespace, "serviceAccount": account},
        access=context.access.data,
        triggers=[association.id],
        timeout=install.timeout,
        opts=child_of(install.parent, association),
    )
    return Installed([gate])


def _role(
    install: AddonInstall, context: "EksContext", identity: IdentityArgs, trust: pulumi.Input[dict[str, Any]]
) -> Role:
    if identity.role_arn is not None:
        return Role.existing(identity.role_arn)
    built_in = catalog.IDENTITIES.get(install.addon.name, {})
    statements: Any = identity.statements
    if statements is None and "statements" in built_in:
        facts = pulumi.Output.all(partition_of(install.parent), context.cluster.name, _read_values(install))
        statements = facts.apply(lambda known: built_in["statements"](*known))
    return make_role(
        install.name,
        install.parent,
        trust=trust,
        managed=built_in.get("managed", ()),
        policies=identity.policies,
        statements=statements,
        permissions_boundary=context.permissions_boundary,
        tags=context.tags,
    )


def _read_values(install: AddonInstall) -> pulumi.Output[Values]:
    """Picked out early where possible, so that the role neither waits for the other values nor turns secret."""

    def pick(values: Values) -> Values:
        return {key: values[key] for key in READ_VALUES.get(install.addon.name, ()) if key in values}

    given: Any = install.addon.args.values or {}
    picked = pulumi.Output.from_input(pick(given) if isinstance(given, dict) else given.apply(pick))
    if install.addon.name == "external-dns":
        picked.apply(lambda values: _mention_missing_filters(install, values))
    return picked


def _mention_missing_filters(install: AddonInstall, values: Values) -> None:
    if uses_route53(values) and not any(dns_filters(values)):
        fix = "List its domains under addons.external-dns.values.domainFilters, or give it `identity.statements`."
        pulumi.log.warn(f"external-dns may change no DNS record, because it names no domain. {fix}", install.parent)


def _trust_pods(namespace: str, account: str) -> dict[str, Any]:
    """EKS tags each session with its pod's service account, so an association with another gets nothing."""
    tags = {"aws:RequestTag/kubernetes-namespace": namespace, "aws:RequestTag/kubernetes-service-account": account}
    return {**trust_service("pods.eks.amazonaws.com", tag_session=True), "Condition": {"StringEquals": tags}}


def _trust_web_identity(provider_arn: str, namespace: str, account: str) -> dict[str, Any]:
    issuer = provider_arn.partition("/")[2]
    claims = {f"{issuer}:sub": f"system:serviceaccount:{namespace}:{account}", f"{issuer}:aud": "sts.amazonaws.com"}
    return {
        "Effect": "Allow",
        "Principal": {"Federated": provider_arn},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringEquals": claims},
    }
