"""An add-on's `ready` list, or what its release holds, as gates."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi

from firstup._pulumi.edges import child_of
from firstup.addons.args import ReadyArgs
from firstup.addons.context import AddonInstall, ClusterContext
from firstup.addons.gates.release import ReleaseCheck
from firstup.gates.condition import ConditionGate
from firstup.gates.crd import CrdGate
from firstup.gates.field import FieldGate
from firstup.gates.resource import Gate
from firstup.gates.webhook import WebhookGate
from firstup.gates.workload import WorkloadGate


def named_checks(install: AddonInstall) -> dict[str, ReadyArgs]:
    """By the name of its gate. The first has the add-on's own."""
    named: dict[str, ReadyArgs] = {}
    for position, check in enumerate(install.addon.checks):
        name = f"{install.name}-{_topic(install, check)}" if position else install.name
        named[f"{name}-{position + 1}" if name in named else name] = check
    return named


def make_gates(
    install: AddonInstall,
    context: ClusterContext,
    checks: Mapping[str, ReadyArgs],
    triggers: Sequence[Any],
    wait_for: Sequence[pulumi.Resource],
) -> list[Gate]:
    common = {"cluster": context.access, "timeout": install.timeout, "triggers": triggers}
    return [
        _gate(install, name, check, {**common, "opts": child_of(install.parent, *wait_for)})
        for name, check in checks.items()
    ]


def make_release_gate(
    install: AddonInstall,
    context: ClusterContext,
    triggers: Sequence[Any],
    wait_for: Sequence[pulumi.Resource],
    *,
    daemon_sets: bool,
) -> Gate:
    addon = install.addon
    return Gate(
        f"{install.name}-release",
        kind=ReleaseCheck,
        condition={"namespace": addon.namespace, "name": addon.release_name, "daemonSets": daemon_sets},
        access=context.access.data,
        timeout=install.timeout,
        triggers=triggers,
        configured_at=f"addons.{addon.name}",
        # It goes in a hand-over, which a protected add-on must allow.
        opts=child_of(install.parent, *wait_for).merge(pulumi.ResourceOptions(protect=False)),
    )


def _topic(install: AddonInstall, check: ReadyArgs) -> str:
    if check.workload:
        return f"{check.workload[1].removeprefix(f'{install.addon.name}-')}-pods"
    return check.crd or ("webhook" if check.webhook else "field" if check.field else "condition")


def _gate(install: AddonInstall, name: str, check: ReadyArgs, common: dict[str, Any]) -> Gate:
    namespace = check.namespace or install.addon.namespace
    if check.workload:
        return WorkloadGate(
            name,
            kind=check.workload[0],
            workload=check.workload[1],
            namespace=namespace,
            allow_zero=check.allow_zero,
            configured_at=f"addons.{install.addon.name}",
            **common,
        )
    if check.condition:
        condition: Any = {**dict(check.condition), "namespace": check.condition.namespace or namespace}
        return ConditionGate(name, condition=condition, **common)
    if check.field:
        field: Any = {**dict(check.field), "namespace": check.field.namespace or namespace}
        return FieldGate(name, field=field, **common)
    if check.webhook:
        return WebhookGate(name, sample=check.webhook, **common)
    return CrdGate(name, crd=check.crd or "", **common)
