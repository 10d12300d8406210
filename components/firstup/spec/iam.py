"""Argument types for IAM, which add-ons take on any cluster."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from firstup.spec import Input
from firstup.spec.values import Word, matching


def _by_policy_name(given: Any) -> Any:
    if not isinstance(given, list):
        return given
    if not all(isinstance(policy, str) for policy in given):
        raise ValueError("must hold plain text. For Outputs and secrets use a mapping, like {'mine': policy.arn}.")
    return {policy.rpartition("/")[2]: policy for policy in given}


Arn = Annotated[str, matching(r"arn:[a-z-]+:[a-z0-9-]+:[a-z0-9-]*:(\d{12}|aws)?:\S+", "an ARN, starting with arn:")]

RoleArn = Annotated[str, matching(r"arn:[a-z-]+:iam::\d{12}:role/\S+", "like arn:aws:iam::111122223333:role/name")]

Policies = Annotated[dict[str, Input[Word]], BeforeValidator(_by_policy_name)]
"""ARNs, or names of AWS-managed policies. A list is keyed by the policies' names."""
