"""Which version changes are refused."""

import re
from collections.abc import Mapping
from typing import Any


def refusal(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """Why `old` may not become `new`. Versions that are unknown or have no number, like `latest`, are let through."""
    before, after, subject = version_numbers(old.get("version")), version_numbers(new.get("version")), new["subject"]
    if not before or not after:
        return None
    shared = min(len(before), len(after))
    change = f"{subject} cannot go from {old['version']} to {new['version']}"
    if after[:shared] < before[:shared] and (after[:2] < before[:2] or not new.get("minorSteps")):
        return f"{change}: {new['whyNotDown']} Set {new['configuredAt']} back to {old['version']}, or higher."
    if new.get("minorSteps") and after[1] > before[1] + 1:
        step = f"{before[0]}.{before[1] + 1}"
        return f'{change}: it upgrades one minor version at a time. Set {new["configuredAt"]} to "{step}" first.'
    return None


def version_numbers(version: object) -> tuple[int, ...]:
    match = re.match(r"v?(\d+\.\d+(?:\.\d+)?)", version) if isinstance(version, str) else None
    return tuple(map(int, match[1].split("."))) if match else ()
