"""IAM roles, with their policies as edges."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from firstup._pulumi.edges import before_the_end, child_of
from firstup.aws.gates.role_policies import RolePoliciesGuard
from firstup.aws.managed_policies import policy_arn, require_managed_policy
from firstup.aws.names import prefix_if_needed
from firstup.aws.tags import for_iam
from firstup.errors import FirstupError
from firstup.gates.resource import Gate

_ROLE_NAME_LIMIT = 64


@dataclass(frozen=True)
class Role:
    arn: pulumi.Output[str]
    name: pulumi.Output[str]
    grants: Sequence[pulumi.Resource] = ()
    """A role's user refers to the role alone, so it needs an edge to these: or they come late, and go early."""

    @classmethod
    def existing(cls, arn: pulumi.Input[str]) -> "Role":
        known = pulumi.Output.from_input(arn)
        return cls(known, known.apply(lambda text: text.rpartition("/")[2]))


def trust_service(service: str, *, tag_session: bool = False) -> dict[str, Any]:
    actions = ["sts:AssumeRole", "sts:TagSession"] if tag_session else ["sts:AssumeRole"]
    return {"Effect": "Allow", "Principal": {"Service": service}, "Action": actions}


def partition_of(resource: pulumi.Resource) -> pulumi.Output[str]:
    return aws.get_partition_output(opts=pulumi.InvokeOptions(parent=resource)).partition


def make_role(
    name: str,
    parent: pulumi.Resource,
    *,
    trust: pulumi.Input[Mapping[str, Any]],
    managed: Sequence[str] = (),
    policies: Mapping[str, pulumi.Input[str]] | None = None,
    statements: pulumi.Input[Sequence[Mapping[str, Any]]] | None = None,
    permissions_boundary: pulumi.Input[str] | None = None,
    tags: pulumi.Input[Mapping[str, pulumi.Input[str]]] | None = None,
) -> Role:
    # Keyed by policy, so that naming a built-in one again does not attach it twice.
    attached = {policy.rpartition("/")[2]: policy for policy in managed} | dict(policies or {})
    _refuse_repeats(name, {key: policy_arn("aws", one) for key, one in attached.items() if isinstance(one, str)})
    role = aws.iam.Role(
        name,
        name_prefix=prefix_if_needed(name, _ROLE_NAME_LIMIT),
        assume_role_policy=_document([trust]),
        permissions_boundary=permissions_boundary,
        tags=for_iam(tags, name),
        opts=child_of(parent),
    )
    partition = partition_of(parent)
    arns = {
        key: pulumi.Output.all(partition, one).apply(lambda both: policy_arn(*both)) for key, one in attached.items()
    }
    validated = [_keys_gate(name, parent, arns)] if policies else []
    grants: list[pulumi.Resource] = []
    for key, arn in arns.items():
        # A refused edit must stop before any attachment is replaced.
        opts = child_of(parent, *validated)
        attachment = aws.iam.RolePolicyAttachment(f"{name}-{key}", role=role.name, policy_arn=arn, opts=opts)
        grants.append(attachment)
        if key in (policies or {}):
            before_the_end(require_managed_policy(attachment, arn, f"{name}.policies.{key}"))
    if statements is not None and not (isinstance(statements, list) and not statements):  # IAM refuses an empty list.
        grants.append(
            aws.iam.RolePolicy(
                name, name="firstup", role=role.name, policy=_document(statements), opts=child_of(parent)
            )
        )
    return Role(role.arn, role.name, grants)


def _keys_gate(name: str, parent: pulumi.Resource, arns: Mapping[str, pulumi.Output[str]]) -> Gate:
    pulumi.Output.all(**arns).apply(lambda known: _refuse_repeats(name, known))
    return Gate(f"{name}-policies", kind=RolePoliciesGuard, condition={"policies": arns}, opts=child_of(parent))


def _refuse_repeats(role: str, arns: Mapping[str, str]) -> None:
    keys: dict[str, str] = {}
    for key, arn in arns.items():
        if (first := keys.setdefault(arn, key)) != key:
            raise FirstupError(
                f"The role {role} has one policy under both `{first}` and `{key}`, and removing either later would "
                f"detach it. Remove `{key}` from `policies`. If the stack has the resource {role}-{key} already, "
                "also run `pulumi state delete` on its URN, so that the policy stays attached."
            )


def _document(statements: pulumi.Input[Sequence[Any]]) -> pulumi.Output[str]:
    return pulumi.Output.from_input(statements).apply(
        lambda known: json.dumps({"Version": "2012-10-17", "Statement": known}, sort_keys=True)
    )
