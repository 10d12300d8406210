"""An AWS role for a service account, in force before the first of its pods is admitted."""

from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import child_of
from firstup._support.merge import nested
from firstup.addons.args import IdentityArgs
from firstup.addons.catalog import Data
from firstup.addons.context import AddonInstall, Installed
from firstup.aws.roles import Role, make_role, trust_service
from firstup.eks.gates.pod_identity import IRSA_ANNOTATION, PodIdentityCheck
from firstup.gates.resource import Gate

if TYPE_CHECKING:
    from firstup.eks.context import EksContext


def grant(install: AddonInstall, context: "EksContext", made: Data) -> Installed:
    """Made whoever owns the add-on, so that a hand-over takes no rights from running pods."""
    addon, eks = install.addon, context.as_seen_by(install, made)
    identity, entry = addon.identity or IdentityArgs(), addon.entry
    namespace, account = addon.namespace, identity.service_account or addon.name
    is_irsa = identity.mode == "irsa" or eks.is_on_fargate
    trust = trust_for(context, namespace, account, is_irsa=is_irsa)
    if identity.role_arn is not None:
        role = Role.existing(identity.role_arn)
    else:
        statements: Any = identity.statements
        if statements is None and entry.aws_statements and addon.has_usual_rights:
            statements = entry.aws_statements(addon, eks)
        role = make_role(
            install.name,
            install.parent,
            trust=trust,
            managed=entry.aws_policies,
            policies=identity.policies,
            statements=statements,
            permissions_boundary=context.permissions_boundary,
            tags=context.tags,
        )
    if is_irsa:
        key = entry.account_values if addon.form == "helm" else "serviceAccount"
        return Installed(role.grants, values=nested(key, {"annotations": {IRSA_ANNOTATION: role.arn}}))

    association = associate(install.name, install.parent, context, role, namespace, account)
    if addon.owner == "external" or not context.is_reachable:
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


def associate(
    name: str,
    parent: pulumi.Resource,
    context: "EksContext",
    role: Role,
    namespace: pulumi.Input[str],
    account: pulumi.Input[str],
) -> aws.eks.PodIdentityAssociation:
    return aws.eks.PodIdentityAssociation(
        name,
        cluster_name=context.cluster.name,
        namespace=namespace,
        service_account=account,
        role_arn=role.arn,
        tags=context.tags,
        opts=child_of(parent, *role.grants),
    )


def trust_for(
    context: "EksContext", namespace: pulumi.Input[str], account: pulumi.Input[str], *, is_irsa: bool
) -> pulumi.Output[dict[str, Any]]:
    if is_irsa:
        known = pulumi.Output.all(context.oidc_provider_arn, namespace, account)
        return known.apply(lambda all_: _trust_web_identity(*all_))
    return pulumi.Output.all(namespace, account).apply(lambda both: _trust_pods(*both))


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
