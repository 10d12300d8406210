"""The description of a Fargate profile."""

from typing import TYPE_CHECKING, Annotated, Any, Self, Unpack

from pydantic import Field, model_validator

from firstup.addons.node_source import NodeSource
from firstup.aws.tags import require_iam_rules
from firstup.aws.values import SubnetIds, Tags
from firstup.spec import Args, Input, Invalid
from firstup.spec.iam import Policies, RoleArn
from firstup.spec.values import Text, Word

if TYPE_CHECKING:
    from firstup.eks.dicts import EksFargateProfileArgsDict, FargateSelectorArgsDict


class FargateSelectorArgs(Args):
    """The pods that a Fargate profile selects. The short form is their namespace.

    Example:
        ```python
        firstup.FargateSelectorArgs(namespace="jobs-*", labels={"compute": "fargate"})
        ```
    """

    namespace: Word
    """The pods' namespace, which may hold the wildcards `*` and `?`."""
    labels: dict[str, Text] = Field(default_factory=dict)
    """The labels that a pod must have. By default every pod in the namespace is selected."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[FargateSelectorArgsDict]) -> None: ...

    @classmethod
    def expand(cls, shorthand: Any) -> Any:
        return {"namespace": shorthand}


class EksFargateProfileArgs(Args):
    """An EKS Fargate profile, which runs the pods that it selects on Fargate.

    Example:
        ```python
        firstup.EksFargateProfileArgs(selectors=["kube-system", "web"])
        ```
    """

    selectors: Annotated[list[FargateSelectorArgs], Field(min_length=1, max_length=5)]
    """The pods that run on Fargate. To run CoreDNS there, select `kube-system`."""
    subnet_ids: SubnetIds | None = None
    """The IDs of private subnets for the pods. The default is the node subnets of the cluster's network."""
    role_arn: Input[RoleArn] | None = None
    """The ARN of an existing pod execution role. By default firstup creates a role."""
    policies: Policies | None = None
    """More policies for the pod execution role. Each policy is an ARN or the name of an AWS-managed policy. Give a
    list, or a map with keys of your choice if an ARN is an Output."""
    tags: Tags | None = None
    """AWS tags that the profile and its role get in addition to the cluster's tags."""
    adopt: Word | None = None
    """The name of an existing profile to take over, which keeps its own `tags` only. Remove this key to replace that
    profile with a new one, as any other edit requires."""

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[EksFargateProfileArgsDict]) -> None: ...

    @model_validator(mode="after")
    def _has_one_role(self) -> Self:
        if self.role_arn is not None and self.policies:
            raise Invalid("cannot be set beside `role_arn`. Keep one.", "policies")
        if self.role_arn is None and self.adopt:
            raise Invalid("is required with `adopt`. Give the profile's role.", "role_arn")
        if self.role_arn is None:
            require_iam_rules(self.tags)
        return self

    def as_node_source(self, name: str) -> NodeSource:
        return NodeSource(
            name, runs_daemon_sets=False, selectors=[(one.namespace, one.labels) for one in self.selectors]
        )
