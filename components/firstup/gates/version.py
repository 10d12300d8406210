"""A record of a version, which refuses an unsafe change to it in the preview."""

import pulumi

from firstup.gates.base import Condition, Guard
from firstup.gates.resource import Gate
from firstup.kube.versions import version_numbers

_ROLLBACK = "On EKS only, AWS can undo an upgrade for 7 days: see docs/guides/day-two.md."


class VersionGate(Gate):
    """Refuses a lower version and, with `minor_steps`, a skipped minor."""

    def __init__(
        self,
        name: str,
        *,
        subject: str,
        version: pulumi.Input[str],
        why_not_down: str,
        configured_at: str,
        minor_steps: bool = False,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        condition = {
            "subject": subject,
            "version": version,
            "whyNotDown": why_not_down,
            "configuredAt": configured_at,
            "minorSteps": minor_steps,
        }
        super().__init__(name, kind=VersionGuard, condition=condition, opts=opts)


def kubernetes_version_gate(name: str, version: pulumi.Input[str], opts: pulumi.ResourceOptions) -> VersionGate:
    return VersionGate(
        f"{name}-version",
        subject="Kubernetes",
        version=version,
        why_not_down="stored objects and nodes cannot be rolled back.",
        configured_at="`version`",
        minor_steps=True,
        opts=opts,
    )


class VersionGuard(Guard):
    # The engine stores new inputs with no update too, which spares the preview a row that does nothing.
    once = True

    @classmethod
    def refusal(cls, old: Condition, new: Condition) -> str | None:
        """Versions that are unknown or have no number, like `latest`, are let through."""
        before, after = version_numbers(old.get("version")), version_numbers(new.get("version"))
        if not before or not after:
            return None
        shared = min(len(before), len(after))
        change = f"{new['subject']} cannot go from {old['version']} to {new['version']}"
        if after[:shared] < before[:shared] and (after[:2] < before[:2] or not new.get("minorSteps")):
            fix = f"Set {new['configuredAt']} back to {old['version']}, or higher."
            if new.get("minorSteps") and after[:2] == (before[0], before[1] - 1):
                return f"{change}: firstup does not roll a cluster back. {fix} {_ROLLBACK}"
            return f"{change}: {new['whyNotDown']} {fix}"
        if new.get("minorSteps") and after[1] > before[1] + 1:
            step = f"{before[0]}.{before[1] + 1}"
            fix = f'Set {new["configuredAt"]} to "{step}" first.'
            return f"{change}: it upgrades one minor version at a time. {fix}"
        return None
