"""Whether the cloud offers the stack's Kubernetes version today."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from firstup.cli.doctor.finding import Finding, Level
from firstup.kube.versions import version_numbers

TOPIC = "version"
_NOTICE = timedelta(days=60)


@dataclass(frozen=True)
class OfferedVersion:
    name: str
    """A minor version like 1.36, or a patch release like 1.36.1."""
    can_create: bool = True
    costs_more: bool = False
    support_ends: datetime | None = None
    """When one of those two will change for the worse."""


def judge_version(cloud: str, version: str, offered: Sequence[OfferedVersion], *, is_deployed: bool) -> Finding:
    """A cluster that exists may stay on a version in which none can be created."""
    current = [one.name for one in offered if one.can_create and not one.costs_more]
    current.sort(key=version_numbers, reverse=True)
    names = dict.fromkeys(".".join(name.split(".")[: version.count(".") + 1]) for name in current)
    move = "Raise `version`, one minor at a time, to" if is_deployed else "Set `version` to"
    cure = f"\n{move} one of: {', '.join(names)}." if names else ""
    matching = [one for one in offered if f"{one.name}.".startswith(f"{version}.")]
    found = max(matching, key=lambda one: one.can_create, default=None)
    if found is None or not found.can_create:
        level: Level = "warning" if is_deployed else "failed"
        return Finding(level, TOPIC, f"{cloud} creates no cluster with Kubernetes {version}.{cure}")
    if found.costs_more:
        message = f"Kubernetes {version} is in {cloud}'s extended support, where the control plane costs more."
        return Finding("warning", TOPIC, message + cure)
    if found.support_ends and found.support_ends - datetime.now(UTC) < _NOTICE:
        ends = f"{found.support_ends:%Y-%m-%d}"
        return Finding("warning", TOPIC, f"{cloud}'s standard support of {version} ends on {ends}. Plan an upgrade.")
    return Finding("ok", TOPIC, f"{cloud} offers Kubernetes {version}")
