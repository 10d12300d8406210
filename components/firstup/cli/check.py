"""`firstup check`. It parses its own arguments, since typer takes longer to load than a large stack to check."""

import argparse
import gc
from collections.abc import Sequence
from typing import TYPE_CHECKING

from firstup.cli.failing import refusing
from firstup.cli.files import FILE_HELP, read_graph, show

if TYPE_CHECKING:
    from firstup_policies import Config, Report

SUMMARY = "Find races in a stack. Exits 0 with no mandatory finding, 1 with some, and 2 if it could not check."


def check(arguments: Sequence[str]) -> int:
    given = _parser().parse_args(arguments)
    # A parsed stack is millions of objects that all live to the end, so collecting them only costs time.
    gc.disable()
    try:
        config = _config(given.config or given.write_baseline, given.baseline, missing_ok=not given.config)
        report = _report(given.file, config, given.write_baseline)
    finally:
        gc.freeze()
        gc.enable()
    if given.format == "sarif":
        from firstup_policies.reports.sarif import to_sarif

        show(to_sarif(report, given.project_folder))
    elif given.format == "github":
        from firstup_policies.reports.github import to_github

        show(to_github(report, given.project_folder))
    else:
        from firstup_policies.reports import plain_json, text

        show(plain_json.to_json(report) if given.format == "json" else text.to_text(report))
    return int(report.blocks)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("firstup check", description=SUMMARY, allow_abbrev=False)
    add = parser.add_argument
    add("file", metavar="FILE", help=FILE_HELP)
    add("--format", type=str.lower, choices=("text", "json", "sarif", "github"), default="text")
    add("--config", metavar="FILE", help="Pulumi policy config: levels, exemptions, baseline.")
    add("--baseline", metavar="FILE", help="Take the baseline from this file instead.")
    add("--write-baseline", metavar="FILE", help="Accept today's findings: store them in this config, or a new one.")
    add("--project-folder", metavar="PATH", default="", help="For SARIF and GitHub: the project's path.")
    return parser


def _config(file: str | None, baseline_file: str | None, *, missing_ok: bool) -> "Config":
    from firstup_policies.config_files import read_baseline, read_config

    with refusing(file):
        config = read_config(file, missing_ok=missing_ok)
    with refusing(baseline_file):
        return config._replace(baseline=read_baseline(baseline_file)) if baseline_file else config


def _report(file: str, config: "Config", baseline_file: str | None) -> "Report":
    import firstup_policies
    from firstup_policies.config_files import write_baseline

    graph = read_graph(file)
    if baseline_file:
        with refusing(file):
            findings = firstup_policies.check(graph, config._replace(baseline=None)).findings
        with refusing(baseline_file):
            config = config._replace(baseline=write_baseline(baseline_file, findings))
    with refusing(file):
        return firstup_policies.check(graph, config)
