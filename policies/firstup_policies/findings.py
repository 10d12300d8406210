"""What a check returns."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from firstup_policies.rules.rule import Level

_MAX_OTHERS = 4


class Source(NamedTuple):
    """Where a resource is declared. The path is relative to the project unless it lies outside."""

    path: str
    line: int


class Finding(NamedTuple):
    rule: str
    level: Level
    urn: str
    needs: tuple[str, ...]
    """The URNs that it should wait for; none where the cure is not a new edge."""
    any_of: bool
    """One of `needs` is enough."""
    related: tuple[str, ...]
    """Other resources that take part."""
    subject: str
    """The resource's kind and name, for people."""
    problem: str
    """What it does not wait for, if anything, and the harm."""
    fix: str
    fix_on: str
    """The URN of the resource to change: this one, its provider, or the component around it."""
    source: Source | None
    code: str = ""
    """The fix as an option to paste into the call that makes `fix_on`, in the program's language."""

    @property
    def message(self) -> str:
        return f"{self.subject}: {self.problem} Fix: {self.fix}" + (f" In code: {self.code}" if self.code else "")


def problems(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings with one cure are one problem."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.fix_on, finding.fix), []).append(finding)
    return list(groups.values())


def problem_message(findings: Sequence[Finding]) -> str:
    first, *others = findings
    if not others:
        return first.message
    named = [finding.subject for finding in others[:_MAX_OTHERS]]
    named += [f"{len(others) - _MAX_OTHERS} more"] if len(others) > _MAX_OTHERS else []
    return first._replace(problem=f"{first.problem} The same fix cures {', '.join(named)}.").message


class Suppressed(NamedTuple):
    finding: Finding
    reason: str
    """The exemption's reason, or "baseline"."""
    in_baseline: bool


class Notice(NamedTuple):
    """Something to know that is not a finding and fails nothing."""

    kind: str
    """`undecided`, `unused-exemption`, `stale-baseline` or `empty-stack`."""
    message: str
    rule: str = ""
    urn: str = ""


class Report(NamedTuple):
    findings: list[Finding]
    suppressed: list[Suppressed]
    notices: list[Notice]
    resources: int
    clusters: tuple[str, ...] = ()
    """Each cluster that the rules looked at, and what they found on it, in words."""

    @property
    def blocks(self) -> bool:
        return any(finding.level == "mandatory" for finding in self.findings)
