"""The manual: every rule's examples run, and the reference is the one that the rules generate."""

import json
import re
from pathlib import Path

import pytest

from firstup_policies import Config, Report, check, graph_of
from firstup_policies.reports import manual
from firstup_policies.rules import RULES
from firstup_policies.rules.rule import Rule
from tests.policies.recording import VIEWS, export_of
from tests.support.manual import code_blocks
from tests.support.sandbox import REPOSITORY


def programs_on_the_page(rule: Rule) -> tuple[str, str]:
    """What a reader has after pasting the first block, and after following the instruction for the second."""
    wrong, fix = re.findall("```python\n(.*?)```", manual.page(rule), re.DOTALL)
    setup, _ = wrong.split("# Wrong: ")
    return wrong, setup + fix


def report_on(program: str, view: str) -> Report:
    return check(graph_of(export_of(program, view, standalone=True)))


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_wrong_program_breaks_its_rule_alone(rule: Rule) -> None:
    wrong, _ = programs_on_the_page(rule)
    for view in ["later"] if rule.name == "expiring-token" else VIEWS:
        findings = report_on(wrong, view).findings
        assert [(finding.rule, finding.level) for finding in findings] == [(rule.name, rule.level)], view


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_the_fixed_program_breaks_no_rule(rule: Rule) -> None:
    _, fixed = programs_on_the_page(rule)
    for view in VIEWS:
        report = report_on(fixed, view)
        assert (report.findings, report.notices) == ([], []), view


def test_every_rule_file_is_registered_under_its_name_and_documented():
    files = {path.stem for path in Path(REPOSITORY, "policies/firstup_policies/rules").glob("*.py")}
    assert files - {"__init__", "example", "rule"} == {name.replace("-", "_") for name in RULES}
    assert all(rule.summary and rule.why.strip() and rule.silent for rule in RULES.values())


def test_the_reference_is_current():
    written = Path(REPOSITORY, "docs/reference/rules.md").read_text()
    assert written == manual.reference() + "\n", "run `make docs`"


def test_the_configs_in_the_manual_are_valid():
    blocks = code_blocks("docs/guides/policies.md", "json")
    levels, baseline = (Config.parse(json.loads(block)) for block in blocks)
    assert levels.level_of(RULES["expiring-token"]) is None
    assert len(baseline.baseline.entries) == 1
