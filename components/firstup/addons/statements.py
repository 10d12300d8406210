"""A short way to write IAM statements."""

from collections.abc import Sequence
from typing import Any

Statement = dict[str, Any]


def allow(service: str, actions: str, resource: str | Sequence[str] = "*", **conditions: dict[str, Any]) -> Statement:
    statement = {"Effect": "Allow", "Action": [f"{service}:{name}" for name in actions.split()], "Resource": resource}
    return {**statement, "Condition": conditions} if conditions else statement
