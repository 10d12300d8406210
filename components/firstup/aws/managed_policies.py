"""The ARNs of AWS-managed policies, many of which AWS files under a path."""

import functools
from pathlib import Path

import pulumi

from firstup.aws.preflight import ask_aws, is_planned
from firstup.aws.session import ERRORS, Aws, error_code
from firstup.errors import ConfigError


def policy_arn(partition: str, policy: str) -> str:
    """Of an ARN, a name, or a name behind its path."""
    if policy.startswith("arn:"):
        return policy
    return f"arn:{partition}:iam::aws:policy/{_with_paths().get(policy, policy.removeprefix('/'))}"


async def require_managed_policy(attachment: pulumi.CustomResource, arn: pulumi.Output[str], where: str) -> None:
    """A policy of the user's own account is not looked for, since the same run may create it."""
    if not await is_planned(attachment) or ":aws:policy/" not in (known := await arn.future() or ""):
        return
    if await ask_aws(attachment, lambda aws: _is_absent(aws, known)):
        raise ConfigError.at(where, "is no policy that AWS manages. Check its spelling, or give its whole ARN.")


def _is_absent(aws: Aws, arn: str) -> bool:
    try:
        aws.client("iam").get_policy(PolicyArn=arn)
    except ERRORS as error:
        return error_code(error) == "NoSuchEntity"
    return False


@functools.cache
def _with_paths() -> dict[str, str]:
    """From a list, since IAM finds a policy by its name only by listing all of them."""
    lines = Path(__file__).with_name("policy_paths.txt").read_text().split()
    return {line.rpartition("/")[2]: line for line in lines}
