"""The descriptions of who may use an EKS cluster."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstup.spec import Args, Input, Invalid, known
from firstup.spec.spelling import match_choice
from firstup.spec.values import AnyCase, Word, matching

if TYPE_CHECKING:
    from firstup.eks.dicts import AccessEntryArgsDict, AccessPolicyArgsDict

CLUSTER_ADMIN = "AmazonEKSClusterAdminPolicy"
_SHORT_POLICIES = {
    "cluster-admin": CLUSTER_ADMIN,
    "admin": "AmazonEKSAdminPolicy",
    "edit": "AmazonEKSEditPolicy",
    "view": "AmazonEKSViewPolicy",
}

EntryType = Literal["STANDARD", "EC2", "EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX"]
_RESERVED_USERS = ("system:", "eks:", "aws:", "amazon:", "iam:")


def _own_group(group: str) -> str:
    if group.startswith("system:"):
        raise ValueError(
            "starts with `system:`, which EKS refuses. In place of system:masters, write `policies: [cluster-admin]`. "
            "For the role of nodes, write `type: EC2_LINUX`."
        )
    return group


def _own_user(name: str) -> str:
    if name.startswith(_RESERVED_USERS):
        raise ValueError(f"starts with one of {', '.join(_RESERVED_USERS)}, which EKS refuses. Choose another name.")
    if re.match(r"[^:]*\{\{SessionName", name):
        raise ValueError("needs a colon somewhere before {{SessionName}}. Write it like admin:{{SessionName}}.")
    return name


def _policy_name(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    return _SHORT_POLICIES.get(match_choice(given, _SHORT_POLICIES), given.rpartition("/")[2])


class AccessPolicyArgs(Args):
    """An EKS access policy, for the whole cluster or for some namespaces. The short form is the policy's name.

    Example:
        ```python
        firstup.AccessPolicyArgs(name="edit", namespaces=["web"])
        ```
    """

    name: Annotated[
        str,
        matching(r"A\w+Policy", f"one of {', '.join(_SHORT_POLICIES)}, or an access policy's name or ARN"),
        BeforeValidator(_policy_name),
    ]
    """The policy to grant: `cluster-admin`, `admin`, `edit`, `view`, or an access policy's full name or ARN."""
    namespaces: Input[Annotated[list[Input[Word]], Field(min_length=1)]] | None = None
    """The namespaces in which the policy applies. By default it applies to the whole cluster."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[AccessPolicyArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"name": shorthand} if isinstance(shorthand, str) else shorthand


class AccessEntryArgs(Args):
    """An EKS access entry: an IAM principal, and what it may do in the cluster.

    Example:
        ```python
        firstup.AccessEntryArgs(principal_arn="arn:aws:iam::111122223333:role/developer", policies=["view"])
        ```
    """

    principal_arn: Input[
        Annotated[
            str, matching(r"arn:[a-z-]+:iam::\d{12}:(role|user)/\S+", "an IAM role's or user's ARN, not a session's")
        ]
    ]
    """The ARN of an IAM role or user. While `creator_is_admin` is true, do not list the cluster's creator, for whom EKS
    makes an entry itself."""
    policies: list[AccessPolicyArgs] = Field(default_factory=list)
    """The EKS access policies that the principal gets."""
    groups: Input[list[Input[Annotated[Word, AfterValidator(_own_group)]]]] | None = None
    """The Kubernetes groups that the principal joins, for use in your own RBAC bindings. EKS refuses a group
    that starts with `system:`."""
    user_name: Input[Annotated[Word, AfterValidator(_own_user)]] | None = None
    """The principal's user name in Kubernetes. By default EKS chooses the name."""
    type: Annotated[EntryType, AnyCase] = "STANDARD"
    """The type of the access entry. Types other than `STANDARD` are for the roles of nodes and of Fargate pods."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[AccessEntryArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _each_policy_once(self) -> Self:
        names = [policy.name for policy in self.policies]
        if len(set(names)) < len(names):
            raise Invalid("names a policy twice. Give it once, with all its namespaces.", "policies")
        return self

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        principal = known(self.principal_arn)
        if principal and ":role/aws-service-role/" in principal:
            raise Invalid("is a service-linked role, for which EKS allows no entry. Remove the entry.", "principal_arn")
        if principal and self.type != "STANDARD" and ":role/" not in principal:
            raise Invalid(f"must be a role in an entry of the type {self.type}.", "principal_arn")
        # Auto Mode's type, EC2, gets its rights from a policy.
        for key in () if self.type in ("STANDARD", "EC2") else ("groups", "user_name", "policies"):
            if known(getattr(self, key)):
                raise Invalid(f"is set by EKS in an entry of the type {self.type}. Remove it, or `type`.", key)
        return self
