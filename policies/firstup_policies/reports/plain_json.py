"""A report for scripts. Keys are added over time, and never renamed."""

import json
from typing import Any

from firstup_policies.findings import Finding, Report


def to_json(report: Report) -> str:
    return json.dumps(
        {
            "findings": [_finding(finding) for finding in report.findings],
            "suppressed": [
                _finding(finding) | {"reason": reason, "inBaseline": in_baseline}
                for finding, reason, in_baseline in report.suppressed
            ],
            "notices": [notice._asdict() for notice in report.notices],
            "resources": report.resources,
            "clusters": report.clusters,
        }
    )


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "level": finding.level,
        "urn": finding.urn,
        "needs": finding.needs,
        "anyOf": finding.any_of,
        "related": finding.related,
        "message": finding.message,
        "fix": finding.fix,
        "code": finding.code,
        "fixOn": finding.fix_on,
        "source": finding.source._asdict() if finding.source else None,
    }
