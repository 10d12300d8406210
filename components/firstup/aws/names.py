"""Physical names within AWS's limits."""

import hashlib
import re

_PULUMI_SUFFIX = len("-1a2b3c4")
_PROVIDER_SUFFIX = 26


def prefix_if_needed(name: str, limit: int) -> str | None:
    """None where Pulumi's own auto-name fits `limit`; else a prefix that leaves the provider room for its suffix."""
    safe = safe_name(name)
    if safe == name and len(name) + _PULUMI_SUFFIX <= limit:
        return None
    return safe[: limit - _PROVIDER_SUFFIX - 1] + "-"


def numbered_prefix(name: str, number: int, limit: int) -> str:
    ending = f"-{number}-"
    return safe_name(name)[: limit - _PROVIDER_SUFFIX - len(ending)] + ending


def auto_nameable(name: str, *, limit: int, reserved: str) -> str:
    """A resource name that AWS takes with Pulumi's suffix. An altered one ends in a digest, so that it stays unique."""
    safe, room = safe_name(name).replace("_", "-"), limit - _PULUMI_SUFFIX
    if f"{safe}-".lower().startswith(reserved):
        safe = f"k8s-{safe}"
    if safe == name and len(name) <= room:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:4]
    return f"{safe[: room - len(digest) - 1].rstrip('-')}-{digest}"


def safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", name).lstrip("-_") or "firstup"
