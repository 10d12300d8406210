"""Argument types for IAM, which add-ons take on any cluster."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from firstup.spec import Input, Invalid
from firstup.spec.values import Word, matching


def _by_policy_name(given: Any) -> Any:
    if not isinstance(given, list):
        return given
    if not all(isinstance(policy, str) for policy in given):
        raise ValueError("must hold plain text. For Outputs and secrets use a mapping, like {'mine': policy.arn}.")
    return {policy.rpartition("/")[2]: policy for policy in given}


RoleArn = Annotated[str, matching(r"arn:[a-z-]+:iam::\d{12}:role/\S+", "like arn:aws:iam::111122223333:role/name")]

Policies = Annotated[dict[str, Input[Word]], BeforeValidator(_by_policy_name)]
"""ARNs, or names of AWS-managed policies. A list is keyed by the policies' names."""

KeyArn = Annotated[str, matching(r"arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:(key|alias)/\S+", "a KMS key's ARN, not its ID")]

PolicyArn = Annotated[
    str, matching(r"arn:[a-z-]+:iam::(\d{12}|aws):policy/\S+", "like arn:aws:iam::111122223333:policy/name")
]

_NEEDED_ELEMENTS = (("Effect",), ("Action", "NotAction"), ("Resource", "NotResource"))
_ELEMENTS = ("Sid", *(key for either in _NEEDED_ELEMENTS for key in either), "Condition")


def _as_iam_requires(statement: dict[str, Any]) -> dict[str, Any]:
    for key in statement:
        if key not in _ELEMENTS:
            raise Invalid(f"is no element of a role's statement. Use these, as spelled: {', '.join(_ELEMENTS)}.", key)
    for either in _NEEDED_ELEMENTS:
        if sum(key in statement for key in either) != 1:
            raise Invalid(f"needs {' or '.join(either)}, once. Write it as in an IAM policy.")
    if isinstance(effect := statement["Effect"], str) and effect not in ("Allow", "Deny"):
        raise Invalid("must be Allow or Deny.", "Effect")
    return statement


Statement = Annotated[dict[str, Any], AfterValidator(_as_iam_requires)]
