"""A report for a terminal."""

from collections import Counter

from firstup_policies.coverage import count
from firstup_policies.findings import Finding, Notice, Report, problems

_MAX_SUBJECTS = 5


def printable(text: str) -> str:
    """Names come from the user's program. Control characters in them are shown, and not obeyed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def notice_line(notice: Notice) -> str:
    return f"notice{f' ({notice.rule})' if notice.rule else ''}: {notice.message}"


def to_text(report: Report) -> str:
    lines = [line for findings in problems(report.findings) for line in _problem(findings)]
    lines += [notice_line(notice) for notice in report.notices]
    return "\n".join(map(printable, [*lines, *summary(report)]))


def _problem(findings: list[Finding]) -> list[str]:
    first = findings[0]
    if len(findings) == 1:
        heading = [f"{first.level} {first.rule}: {_located(first)}"]
    else:
        heading = [f"{first.level} {first.rule}: {len(findings)} resources, each with this problem"]
        heading += [f"    {_located(finding)}" for finding in findings[:_MAX_SUBJECTS]]
        if len(findings) > _MAX_SUBJECTS:
            heading.append(f"    and {len(findings) - _MAX_SUBJECTS} more")
    code = [f"    {first.code}"] if first.code else []
    harms = dict.fromkeys(finding.problem for finding in findings)
    return [*heading, *(f"  {harm}" for harm in harms), f"  Fix: {first.fix}", *code, ""]


def _located(finding: Finding) -> str:
    return f"{finding.subject} ({finding.source.path}:{finding.source.line})" if finding.source else finding.subject


def summary(report: Report) -> list[str]:
    seen = [f"Saw {cluster}." for cluster in report.clusters[:_MAX_SUBJECTS]]
    if len(report.clusters) > _MAX_SUBJECTS:
        seen.append(f"Saw {count(len(report.clusters) - _MAX_SUBJECTS, 'more cluster')}.")
    levels, total = Counter(finding.level for finding in report.findings), len(problems(report.findings))
    found = f"{count(total, 'problem')} ({levels['mandatory']} mandatory and {levels['advisory']} advisory findings)"
    left_out = Counter("in the baseline" if entry.in_baseline else "exempt" for entry in report.suppressed)
    parts = [found if total else "no findings", *(f"{number} {why}" for why, number in sorted(left_out.items()))]
    verdict = f"Checked {count(report.resources, 'resource')}: {', '.join(parts)}."
    return [
        *(seen or ["Saw no managed cluster, node pool or Kubernetes object."]),
        verdict + (" `firstup explain RULE` says more." if total else ""),
    ]
