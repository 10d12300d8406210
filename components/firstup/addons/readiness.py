"""An add-on's `ready` list, or what its release holds, as gates."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi

from firstup.addons.args import ReadyArgs
from firstup.addons.site import Job, Site
from firstup.edges import child_of
from firstup.gates.kubernetes import WorkloadGate
from firstup.gates.objects import ConditionGate, CrdGate, WebhookGate
from firstup.gates.resource import Gate


def named_checks(job: Job) -> dict[str, ReadyArgs]:
    """By the name of its gate. The first has the add-on's own."""
    named: dict[str, ReadyArgs] = {}
    for position, check in enumerate(job.recipe.checks):
        name = f"{job.name}-{_topic(job, check)}" if position else job.name
        named[f"{name}-{position + 1}" if name in named else name] = check
    return named


def make_gates(
    job: Job, site: Site, checks: Mapping[str, ReadyArgs], triggers: Sequence[Any], wait_for: Sequence[pulumi.Resource]
) -> list[Gate]:
    common = {"cluster": site.access, "timeout": job.timeout, "triggers": triggers}
    return [
        _gate(job, name, check, {**common, "opts": child_of(job.parent, *wait_for)}) for name, check in checks.items()
    ]


def make_release_gate(
    job: Job, site: Site, triggers: Sequence[Any], wait_for: Sequence[pulumi.Resource], *, daemon_sets: bool
) -> Gate:
    recipe = job.recipe
    return Gate(
        f"{job.name}-release",
        kind="release",
        condition={"namespace": recipe.namespace, "name": recipe.release_name, "daemonSets": daemon_sets},
        access=site.access.data,
        timeout=job.timeout,
        triggers=triggers,
        configured_at=f"addons.{recipe.name}",
        # It goes in a hand-over, which a protected add-on must allow.
        opts=child_of(job.parent, *wait_for).merge(pulumi.ResourceOptions(protect=False)),
    )


def _topic(job: Job, check: ReadyArgs) -> str:
    if check.workload:
        return f"{check.workload[1].removeprefix(f'{job.recipe.name}-')}-pods"
    return check.crd or ("webhook" if check.webhook else "condition")


def _gate(job: Job, name: str, check: ReadyArgs, common: dict[str, Any]) -> Gate:
    namespace = check.namespace or job.recipe.namespace
    if check.workload:
        return WorkloadGate(
            name,
            kind=check.workload[0],
            workload=check.workload[1],
            namespace=namespace,
            allow_zero=check.allow_zero,
            configured_at=f"addons.{job.recipe.name}",
            **common,
        )
    if check.condition:
        condition = {**dict(check.condition), "namespace": check.condition.namespace or namespace}
        return ConditionGate(name, condition=condition, **common)
    if check.webhook:
        return WebhookGate(name, sample=check.webhook, **common)
    return CrdGate(name, crd=check.crd or "", **common)
