"""The descriptions of who may use an EKS cluster."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import BeforeValidator, Field, model_validator

from firstup.spec import Args, Input, Invalid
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
    groups: Input[list[Input[Word]]] | None = None
    """The Kubernetes groups that the principal joins, for use in your own RBAC bindings."""
    user_name: Input[Word] | None = None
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
