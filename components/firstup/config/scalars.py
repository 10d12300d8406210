"""Unquoted values that YAML has changed on their way here, also under keys that take anything, such as `values`."""

import re
from collections.abc import Mapping
from typing import Any

from firstup._pulumi.project import YesOrNo, ZeroLed
from firstup.errors import ConfigError, Problem
from firstup.spec.limits import Path, leaves, with_leaves
from firstup.spec.messages import QUOTE_IT, dotted
from firstup.spec.spelling import normalized_key
from firstup.spec.values import ACCOUNT_NUMBERS

_GO_TIME = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)? [-+]\d{4}) \S+")
_MIDNIGHT = "00:00:00 +0000"
_UNTYPED_KEYS = {"values", "manifests", "statements", "patches", "webhook"}
_TWO_MEANINGS = "is text to Pulumi, and a boolean to Helm and kubectl. Write true or false, or put it in quotes."
_SHORT_ACCOUNT_NUMBERS = range(10**6, ACCOUNT_NUMBERS.start)


def as_written(description: Mapping[str, Any], stored: Any, where: str) -> dict[str, Any]:
    """With dates, account numbers and nulls restored. Refuses what cannot be. `stored` is from the stack's file."""
    in_file = dict(leaves(stored))
    restored: dict[Path, str | None] = {}
    problems = []
    for path, value in leaves(description):
        time = _GO_TIME.fullmatch(value) if isinstance(value, str) else None
        if time and time[2] == _MIDNIGHT:
            restored[path] = time[1]
        elif time:
            problems.append(
                Problem(where + dotted(path), "is a time, which Pulumi respells. Write it anew, in quotes.")
            )
        elif type(value) is int and value in ACCOUNT_NUMBERS and _names_an_account(path):
            # Helm would render the number as 1.11122223333e+11.
            restored[path] = str(value)
        elif type(value) in (int, float) and (cause := _how_changed(path, value, in_file.get(path))):
            problems.append(Problem(where + dotted(path), cause))
        elif _is_for_helm_or_kubectl(path) and value == "" and in_file.get(path, "") is None:
            restored[path] = None
        elif _is_for_helm_or_kubectl(path) and isinstance(in_file.get(path), YesOrNo):
            problems.append(Problem(where + dotted(path), _TWO_MEANINGS))
    if problems:
        raise ConfigError(problems)
    return dict(with_leaves(description, restored))


def _how_changed(path: Path, number: float, written: Any) -> str | None:
    keys = _keys(path)
    # A file's mode is meant to be octal, and 08 is just 8.
    is_octal = isinstance(written, ZeroLed) and int(written) != number and not keys[-1].endswith("mode")
    if is_octal or (isinstance(written, ZeroLed) and len(written) > 2 and re.search("[89]", written)):
        return "has a leading zero, so YAML reads it as another number. Put it in quotes, or drop the zero."
    # Pulumi rewrites the file with the changed number, so from then on only the key tells. Typed keys check their own.
    if _UNTYPED_KEYS.isdisjoint(keys):
        return None
    if _names_an_account(path) and isinstance(number, int) and number in _SHORT_ACCOUNT_NUMBERS:
        return f"looks like an account number that has lost its leading zero. {QUOTE_IT}"
    if keys[-1].endswith(("tag", "version")) and float in (type(number), type(written)):
        return f"is a version, but YAML has read it as a number. {QUOTE_IT}"
    return None


def _is_for_helm_or_kubectl(path: Path) -> bool:
    keys = _keys(path)
    return len(keys) > 3 and keys[0] == "addons" and keys[2] in ("values", "manifests")


def _names_an_account(path: Path) -> bool:
    """`AWS` is the key of an IAM statement's principals."""
    key = _keys(path)[-1]
    return "account" in key or key == "aws"


def _keys(path: Path) -> list[str]:
    return [normalized_key(step) for step in path if isinstance(step, str)]
