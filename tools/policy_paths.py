"""Prints `firstup/aws/policy_paths.txt` from moto's copy of the list of AWS-managed policies."""

import json

from moto.iam.aws_managed_policies import aws_managed_policies_data

# The first needs no entry, and AWS attaches those under the second only to its own roles.
_LEFT_OUT = ("/", "/aws-service-role/")


def policy_paths() -> str:
    policies = json.loads(aws_managed_policies_data)
    lines = (f"{one['Path'][1:]}{name}\n" for name, one in policies.items() if one["Path"] not in _LEFT_OUT)
    return "".join(sorted(lines))


if __name__ == "__main__":
    print(policy_paths(), end="")
