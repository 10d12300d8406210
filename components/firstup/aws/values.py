"""Argument types for things in AWS."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from firstup.aws.tags import require_general_rules
from firstup.spec import Input
from firstup.spec.values import LowerCase, Text, matching

_MAX_TAGS = 45  # AWS allows 50, and EKS adds its own


def _distinct(items: list[Any]) -> list[Any]:
    plain = [item for item in items if isinstance(item, str)]
    if len(set(plain)) < len(plain):
        raise ValueError("names one item twice. Remove the repeat.")
    return items


Distinct = AfterValidator(_distinct)

Tags = Input[Annotated[dict[str, Input[Text]], Field(max_length=_MAX_TAGS), AfterValidator(require_general_rules)]]

SubnetId = Annotated[str, matching(r"subnet-\w+", "a subnet's ID, like subnet-0a1b2c3d")]

SubnetIds = Input[Annotated[list[Input[SubnetId]], Field(min_length=1), Distinct]]

SecurityGroupIds = Input[list[Input[Annotated[str, matching(r"sg-\w+", "a security group's ID, like sg-0a1b2c3d")]]]]

InstanceType = Annotated[str, LowerCase, matching(r"[a-z][a-z0-9-]*\.[a-z0-9-]+", "an instance type, like m6i.large")]
