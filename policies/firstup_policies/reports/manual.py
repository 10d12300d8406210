"""The rules' manual pages. Run as a module, it prints docs/reference/rules.md."""

import textwrap

from firstup_policies.rules import RULES
from firstup_policies.rules.rule import Rule
from firstup_policies.stack.catalog import CATALOG

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules' files by `python -m firstup_policies.reports.manual > docs/reference/rules.md`. -->

firstup's policy pack checks the order in which a Pulumi program creates and deletes its resources. This page lists the
pack's rules. [The policy pack](../guides/policies.md) explains how to run and configure them, and
`firstup explain RULE` prints one rule in a terminal.

A resource *depends on* another resource if it uses an output of that resource or lists it in `depends_on`, directly or
through other resources, its provider or its parent. Pulumi creates resources that do not depend on each other in any
order, and deletes them in any order. A *finding* is one violation of a rule. By default, a finding of a *mandatory*
rule fails the check, and a finding of an *advisory* rule is a warning.

Each example is a complete Pulumi program in Python. Before you run one, replace its account number, ARNs, IDs and
addresses with your own. An example that declares no cluster uses the cluster in your kubeconfig. A test runs every
example on Pulumi's mocks, and checks that the rule reports the wrong program and accepts the fixed one.
"""


def page(rule: Rule) -> str:
    """One rule, in Markdown that also reads well in a terminal."""
    paragraphs = [
        f"## {rule.name}",
        _filled(f"{rule.summary} This rule is {rule.level} by default."),
        *map(_filled, rule.why.split("\n\n")),
        "This program breaks the rule:",
        f"```python\n{rule.example.wrong_program}\n```",
        "To fix the program, replace everything from the `# Wrong` comment to the end with:",
        f"```python\n{rule.example.fix}\n```",
        "The rule reports nothing in these cases:" if rule.silent[1:] else "The rule reports nothing in this case:",
        "\n".join(_filled(f"- {case}", indent="  ") for case in rule.silent),
    ]
    return "\n\n".join(paragraphs)


def overview() -> str:
    width = max(map(len, RULES))
    return "\n".join(f"{rule.name:{width}}  {rule.level:9}  {rule.summary}" for rule in RULES.values())


def reference() -> str:
    rules = [f"| [{rule.name}](#{rule.name}) | {rule.level} | {rule.summary} |" for rule in RULES.values()]
    charts = [
        f"| {name} | {', '.join(known.api_groups)} |" for name, known in sorted(CATALOG.items()) if known.api_groups
    ]
    sections = [
        _INTRODUCTION.rstrip(),
        "\n".join(["| Rule | Default level | What it finds |", "|---|---|---|", *rules]),
        *map(page, RULES.values()),
        "## Charts with known CRDs",
        "A Helm release does not show Pulumi which CRDs it installs, so the rules look them up in this table. A chart\n"
        "is recognised by the last part of its name, URL or path. The table is model-labelled.",
        "\n".join(["| Chart or add-on | API groups |", "|---|---|", *charts]),
    ]
    return "\n\n".join(sections)


def _filled(text: str, indent: str = "") -> str:
    words = " ".join(text.split())
    return textwrap.fill(words, 100, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


if __name__ == "__main__":
    print(reference())
