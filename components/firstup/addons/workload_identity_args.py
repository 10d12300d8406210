"""The description of an AWS role for the user's own pods."""

from typing import TYPE_CHECKING, Annotated, Literal, Self, Unpack

from pydantic import model_validator

from firstup.spec import Args, Input, Invalid
from firstup.spec.iam import Policies, RoleArn, Statement
from firstup.spec.values import AnyCase, Duration, NamespaceName, ObjectName

if TYPE_CHECKING:
    from firstup.addons.dicts import WorkloadIdentityArgsDict


class WorkloadIdentityArgs(Args):
    """An AWS IAM role for the pods of one service account on EKS.

    Example:
        ```python
        firstup.WorkloadIdentityArgs(namespace="web", service_account="shop", policies=["AmazonS3ReadOnlyAccess"])
        ```
    """

    namespace: Input[NamespaceName]
    """The namespace of the service account. firstup creates it if it does not exist."""
    service_account: Input[ObjectName]
    """The name of the service account that the pods run as."""
    policies: Policies | None = None
    """The role's policies. Each policy is an ARN or the name of an AWS-managed policy. Give a list, or a map with keys
    of your choice if an ARN is an Output."""
    statements: Input[list[Statement]] | None = None
    """IAM policy statements for the role."""
    role_arn: Input[RoleArn] | None = None
    """The ARN of an existing role, in place of `policies` and `statements`. It must trust the service account."""
    mode: Annotated[Literal["pod-identity", "irsa"], AnyCase] | None = None
    """How the pods get the role. The default is EKS Pod Identity, or IRSA if a Fargate profile of this program selects
    the namespace."""
    create_service_account: bool = True
    """Whether firstup creates the service account if it does not exist. Set it to false if a chart or another resource
    creates the account afterwards."""
    timeout: Duration | None = None
    """How long the gate waits for EKS to inject the credentials. The default is the cluster's `gate_timeout`."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[WorkloadIdentityArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _grants_something(self) -> Self:
        if self.role_arn is None and not (self.policies or self.statements):
            raise Invalid("grants nothing. Give `policies`, `statements` or `role_arn`.")
        if self.role_arn is not None and (self.policies or self.statements):
            raise Invalid(
                "names an existing role, which firstup does not change. Drop it, or the policies.", "role_arn"
            )
        return self
