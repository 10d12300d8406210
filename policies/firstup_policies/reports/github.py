"""A report as the commands by which a GitHub Actions job annotates a pull request."""

import posixpath

from firstup_policies.findings import Finding, Report, problem_message, problems
from firstup_policies.reports.text import notice_line, printable, summary

_LEVELS = {"mandatory": "error", "advisory": "warning"}
_IN_A_MESSAGE = {"%": "%25"}
_IN_A_PROPERTY = {**_IN_A_MESSAGE, ":": "%3A", ",": "%2C"}


def to_github(report: Report, project_folder: str = "") -> str:
    """`project_folder` is the path from the repository's root to the Pulumi project."""
    lines = [_annotation(findings, project_folder) for findings in problems(report.findings)]
    lines += [f"::notice::{_escaped(notice_line(notice), _IN_A_MESSAGE)}" for notice in report.notices]
    # The runner also obeys an older form of command, anywhere in a line.
    return "\n".join([*lines, *map(printable, summary(report))]).replace("##[", "## [")


def _annotation(findings: list[Finding], project_folder: str) -> str:
    first = findings[0]
    properties = {"title": first.rule}
    if first.source:
        file = posixpath.normpath(posixpath.join(project_folder.replace("\\", "/"), first.source.path))
        properties = {"file": file, "line": str(first.source.line)} | properties
    given = ",".join(f"{name}={_escaped(value, _IN_A_PROPERTY)}" for name, value in properties.items())
    return f"::{_LEVELS[first.level]} {given}::{_escaped(problem_message(findings), _IN_A_MESSAGE)}"


def _escaped(text: str, codes: dict[str, str]) -> str:
    return printable(text).translate(str.maketrans(codes))
