"""Kubernetes' rule for which taints keep a pod off a node."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

Taint = Mapping[str, Any]
Toleration = Mapping[str, Any]

STARTUP_TAINT = re.compile(r"not-ready$|/uninitialized$|^(startup|ignore)-taint\.")
"""The keys of taints that an agent on the node lifts once it runs. The policy pack has the same."""


def blocking(taints: Iterable[Taint], tolerations: Iterable[Toleration]) -> list[Taint]:
    tolerations = list(tolerations)
    return [
        taint
        for taint in taints
        if taint.get("effect") != "PreferNoSchedule" and not any(_tolerates(one, taint) for one in tolerations)
    ]


def show(taint: Taint) -> str:
    """As kubectl writes it: `gpu=true:NoSchedule`."""
    key, value = (part if isinstance(part, str) else "?" for part in (taint["key"], taint.get("value") or ""))
    return f"{key}{'=' if value else ''}{value}:{taint['effect']}"


def _tolerates(toleration: Toleration, taint: Taint) -> bool:
    if toleration.get("effect") and toleration["effect"] != taint.get("effect"):
        return False
    if toleration.get("key") and toleration["key"] != taint["key"]:
        return False
    return toleration.get("operator") == "Exists" or (toleration.get("value") or "") == (taint.get("value") or "")
