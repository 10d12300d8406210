"""The descriptions of who may use an EKS cluster."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from firstup.spec import Args, Input, Invalid
from firstup.spec.spelling import match_choice
from firstup.spec.values import AnyCase, Word, matching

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
    """An EKS access policy, for the whole cluster or some namespaces. Short form: its name."""

    name: Annotated[
        str,
        matching(r"A\w+Policy", f"one of {', '.join(_SHORT_POLICIES)}, or an access policy's name or ARN"),
        BeforeValidator(_policy_name),
    ]
    """`cluster-admin`, `admin`, `edit`, `view`, or a policy's full name or ARN."""
    namespaces: Input[Annotated[list[Input[Word]], Field(min_length=1)]] | None = None
    """By default the whole cluster."""

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"name": shorthand} if isinstance(shorthand, str) else shorthand


class AccessEntryArgs(Args):
    """Who may use the cluster, and for what."""

    principal_arn: Input[
        Annotated[
            str, matching(r"arn:[a-z-]+:iam::\d{12}:(role|user)/\S+", "an IAM role's or user's ARN, not a session's")
        ]
    ]
    """An IAM role or user. Not the creator, while `creator_is_admin` is on."""
    policies: list[AccessPolicyArgs] = Field(default_factory=list)
    groups: Input[list[Input[Word]]] | None = None
    """Kubernetes groups, for your own RBAC."""
    user_name: Input[Word] | None = None
    type: Annotated[EntryType, AnyCase] = "STANDARD"

    @model_validator(mode="after")
    def _each_policy_once(self) -> Self:
        names = [policy.name for policy in self.policies]
        if len(set(names)) < len(names):
            raise Invalid("names a policy twice. Give it once, with all its namespaces.", "policies")
        return self
