"""Access entries that EKS would refuse, since it allows one for a principal and makes some by itself."""

import re
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup.aws.preflight import ask_aws, is_planned
from firstup.aws.session import Aws
from firstup.eks.access_args import AccessEntryArgs
from firstup.errors import ConfigError

_IS_CREATOR = (
    "is the identity that creates the cluster, for which EKS makes an entry while `creator_is_admin` is on. "
    "Remove this entry, or give it `policies: [cluster-admin]` and set `creator_is_admin: false`."
)
_EXISTS = (
    "already has an entry in this cluster, and EKS allows one. If you renamed this key, put the old name back. "
    "EKS itself makes the entries of the cluster's creator and of the roles of pools: if it is one of those, remove "
    "this key."
)


async def refuse_second_entry(
    where: str, cluster: aws.eks.Cluster, entry: pulumi.CustomResource, args: AccessEntryArgs, *, admits_creator: bool
) -> None:
    principal = await pulumi.Output.from_input(args.principal_arn).future()
    if not principal or not await is_planned(entry):
        return
    if await is_planned(cluster):
        if admits_creator and _account_and_name(principal) == await _caller(cluster):
            raise ConfigError.at(where, _IS_CREATOR)
        return
    arn = await cluster.arn.future() or ""

    def describe(session: Aws) -> Any:
        eks = session.client("eks")
        return eks.describe_access_entry(clusterName=arn.partition("/")[2], principalArn=principal)["accessEntry"]

    live = await ask_aws(cluster, describe)
    # With another type, this may be the replacement of the stack's own entry, which is deleted first.
    if live and live["type"] == args.type:
        raise ConfigError.at(where, _EXISTS)
    if live:
        pulumi.log.warn(f"Unless you have changed its `type`, the `up` will fail: {where} {_EXISTS}", entry)


async def _caller(resource: pulumi.Resource) -> tuple[str, ...] | None:
    arn = await aws.get_caller_identity_output(opts=pulumi.InvokeOptions(parent=resource)).arn.future()
    return _account_and_name(arn) if arn else None


def _account_and_name(arn: str) -> tuple[str, ...]:
    """The same for a role and its sessions, whose ARNs have no path."""
    plain = re.sub(r":assumed-role/([^/]+)/.*", r":role/\1", arn).lower()
    *_, account, resource = plain.split(":", 5)
    return account, resource.partition("/")[0], resource.rpartition("/")[2]
