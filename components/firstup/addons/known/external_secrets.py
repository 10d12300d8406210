"""The External Secrets Operator, with a store and a role for the secrets and parameters that the user names."""

from typing import TYPE_CHECKING

import pulumi

from firstup.addons.catalog import CatalogEntry, OnEks, condition_of, webhook_sample
from firstup.addons.statements import Statement, allow

if TYPE_CHECKING:
    from firstup.addons.follow_up import FollowUp
    from firstup.addons.resolved import ResolvedAddon

_API = "external-secrets.io/v1"
_STORES = {
    "secrets": ("aws-secrets-manager", "SecretsManager"),
    "parameters": ("aws-parameter-store", "ParameterStore"),
}


def _role(addon: "ResolvedAddon", eks: OnEks) -> pulumi.Output[list[Statement]]:
    def statements(where: list[str]) -> list[Statement]:
        def arns(service: str, names: list[str], form: str) -> list[str]:
            prefix = "arn:{}:{service}:{}:{}:".format(*where, service=service)
            return [name if name.startswith("arn:") else prefix + form.format(name) for name in names]

        made = []
        if names := addon.args.secrets:
            # Secrets Manager ends each ARN with six characters of its own.
            secrets = arns("secretsmanager", names, "secret:{}-??????")
            made += [
                allow(
                    "secretsmanager", "DescribeSecret GetResourcePolicy GetSecretValue ListSecretVersionIds", secrets
                ),
                # They take no resource. A batch still gives only the secrets above.
                allow("secretsmanager", "BatchGetSecretValue ListSecrets"),
            ]
        if names := addon.args.parameters:
            parameters = arns("ssm", [name.removeprefix("/") for name in names], "parameter/{}")
            made.append(allow("ssm", "GetParameter GetParameters GetParametersByPath", parameters))
        return made

    return pulumi.Output.all(eks.partition, eks.region, eks.account).apply(statements)


def _add_stores(then: "FollowUp") -> None:
    stores = [
        {
            "apiVersion": _API,
            "kind": "ClusterSecretStore",
            "metadata": {"name": name},
            "spec": {"provider": {"aws": {"service": service, "region": then.made["region"]}}},
        }
        for key, (name, service) in _STORES.items()
        if getattr(then.addon.args, key)
    ]
    then.apply("stores", stores, ready=list(map(condition_of, stores)))


ENTRY = CatalogEntry(
    namespace="external-secrets",
    repository="https://charts.external-secrets.io",
    version="2.9.0",
    needs_dns=True,
    yields_to_own_chart=True,
    own_keys=tuple(_STORES),
    # With its CRDs, an uninstall would delete every ExternalSecret and the Secret that it owns.
    values={"crds": {"annotations": {"helm.sh/resource-policy": "keep"}}},
    takes_full_name=True,
    takes_image=False,
    pod_settings=("global",),
    ready=(
        {"deployment": "external-secrets"},
        webhook_sample(_API, "SecretStore", {"provider": {"fake": {"data": []}}}),
        {"deployment": "external-secrets-webhook"},
    ),
    follow_up=_add_stores,
    # Its webhook listens on 10250, which on Fargate is the kubelet's.
    eks_values=lambda _, eks: {"webhook": {"port": 9443}} if eks.is_on_fargate else {},
    aws_statements=_role,
    wants_role=lambda addon: bool(addon.args.secrets or addon.args.parameters),
    aws_services=("secretsmanager", "ssm"),
)
