"""Whether a pod could call AWS: it needs an identity with the right policy, and a route out."""

import json
from typing import Any

from botocore.exceptions import ClientError

from firstup_sandbox.aws.eks import identity_webhook, pod_identity, prerequisites
from firstup_sandbox.aws.eks.addon_catalog import COMPUTE_TYPE
from firstup_sandbox.aws.eks.model import Cluster
from firstup_sandbox.kube.client import Object
from firstup_sandbox.kube.status import has_labels, is_ready


def problem(cluster: Cluster, pod: Object, service: str) -> str | None:
    """Why the pod cannot use a service, such as `elasticloadbalancing`, if it cannot."""
    if (host := cluster.hosts.get(pod["spec"]["nodeName"])) is None:
        return "its node is gone"
    variables, role = identity_webhook.variables(pod), host.role
    sign_in = "eks-auth" if identity_webhook.ASSOCIATION_VARIABLE in variables else "sts"
    if no_route := prerequisites.egress_problem(cluster, host.subnet, [service, sign_in]):
        return no_route
    if identity_webhook.ASSOCIATION_VARIABLE in variables:
        account = identity_webhook.account_of(pod)
        if (association := pod_identity.association_of(cluster, pod["metadata"]["namespace"], account)) is None:
            return "its pod identity association is gone"
        if not _has_agent(cluster, pod["spec"]["nodeName"]):
            return "no eks-pod-identity-agent runs on its node"
        role = association["roleArn"]
    elif identity_webhook.ROLE_VARIABLE in variables:
        issuer = cluster.description["identity"]["oidc"]["issuer"].removeprefix("https://")
        providers = cluster.client("iam").list_open_id_connect_providers()["OpenIDConnectProviderList"]
        if not any(provider["Arn"].endswith(issuer) for provider in providers):
            return "IAM has no OpenID Connect provider for the cluster"
        role = variables[identity_webhook.ROLE_VARIABLE]
    elif role is None or not _allows(cluster, role, service):
        return "it was admitted without an AWS identity"
    return None if role and _allows(cluster, role, service) else f"its role is gone, or allows no {service} action"


def _has_agent(cluster: Cluster, node: str) -> bool:
    mirror = cluster.kubelets.mirror
    agents = (pod for pod in mirror.all("Pod") if has_labels(pod, {"k8s-app": "eks-pod-identity-agent"}))
    labels = (mirror.get("Node", node) or {}).get("metadata", {}).get("labels", {})
    return labels.get(COMPUTE_TYPE) == "auto" or any(
        is_ready(agent) and agent["spec"]["nodeName"] == node for agent in agents
    )


def _allows(cluster: Cluster, role_arn: str, service: str) -> bool:
    """Any action of the service will do, except those that only read."""
    return any(
        action == "*" or (action.startswith(f"{service}:") and not action.startswith(f"{service}:Describe"))
        for action in allowed_actions(cluster, role_arn)
    )


def allowed_actions(cluster: Cluster, role_arn: str) -> set[str]:
    iam, role = cluster.client("iam"), {"RoleName": role_arn.rpartition("/")[2]}
    try:
        names = iam.list_role_policies(**role)["PolicyNames"]
        documents = [iam.get_role_policy(**role, PolicyName=name)["PolicyDocument"] for name in names]
        for attached in iam.list_attached_role_policies(**role)["AttachedPolicies"]:
            policy = {"PolicyArn": attached["PolicyArn"]}
            version = iam.get_policy(**policy)["Policy"]["DefaultVersionId"]
            documents.append(iam.get_policy_version(**policy, VersionId=version)["PolicyVersion"]["Document"])
    except ClientError:
        return set()
    return {
        action
        for document in documents
        for statement in _listed((json.loads(document) if isinstance(document, str) else document)["Statement"])
        if statement["Effect"] == "Allow"
        for action in _listed(statement.get("Action", []))
    }


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
