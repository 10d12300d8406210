"""Runs the rules over a graph, and applies levels, exemptions and the baseline."""

from firstup_policies.advice import findings_of
from firstup_policies.baseline import portable
from firstup_policies.config import Config
from firstup_policies.coverage import blind_spots, clusters_seen
from firstup_policies.findings import Finding, Notice, Report, Suppressed
from firstup_policies.graph import Graph, Resource
from firstup_policies.rules import RULES
from firstup_policies.rules.rule import Race, Rule, Undecided, join_labels
from firstup_policies.stack.stack import Stack


def check(graph: Graph, config: Config | None = None, runtime: str = "") -> Report:
    """Findings come in the order of the rules, and within a rule by URN.

    `runtime` is the project's. It chooses the language of the advice where the graph has no source positions.
    """
    config = config or Config()
    stack = Stack(graph)
    report = Report([], [], [], len(graph.resources), tuple(clusters_seen(stack)))
    for rule in RULES.values():
        if level := config.level_of(rule):
            races, undecided = _run(rule, stack)
            _file(report, config, rule, findings_of(rule.name, level, races, runtime), undecided)
    report.notices.extend(blind_spots(stack))
    return report


def _run(rule: Rule, stack: Stack) -> tuple[list[Race], list[Undecided]]:
    # The input does not give all the edges of these, so a path may run through them unseen.
    opaque = stack.unrendered + [r for r in stack.graph.absent + stack.graph.external if not r.is_provider]
    races, undecided = [], []
    for verdict in sorted(rule.find(stack), key=lambda verdict: verdict.subject.urn):
        if isinstance(verdict, Undecided):
            undecided.append(verdict)
        elif opaque and (hiding := [resource for resource in opaque if _may_hide_path(resource, verdict)]):
            needs = join_labels(verdict.needs, "or")
            reason = f"it may wait for {needs} through {join_labels(hiding)}, whose edges are not shown"
            undecided.append(Undecided(verdict.subject, reason))
        else:
            races.append(verdict)
    return races, undecided


def _may_hide_path(opaque: Resource, race: Race) -> bool:
    """Most reads are of things made elsewhere. Those of Kubernetes objects often follow what created the object."""
    needs = [need for need in race.needs if not need.after(race.subject)]
    related = opaque.type.startswith("kubernetes:") or any(need.type == opaque.type for need in needs)
    return bool(needs) and related and race.subject.after(opaque)


def _file(report: Report, config: Config, rule: Rule, findings: list[Finding], undecided: list[Undecided]) -> None:
    exemptions = config.exemptions.get(rule.name, [])
    used = set()
    for finding in findings:
        covering = [exemption for exemption in exemptions if exemption.covers(finding.urn)]
        used.update(covering)
        if covering:
            report.suppressed.append(Suppressed(finding, covering[0].reason, in_baseline=False))
        elif config.baseline and config.baseline.covers(finding):
            report.suppressed.append(Suppressed(finding, "baseline", in_baseline=True))
        else:
            report.findings.append(finding)
    for subject, reason in undecided:
        covering = [exemption for exemption in exemptions if exemption.covers(subject.urn)]
        used.update(covering)
        if not covering:
            report.notices.append(
                Notice("undecided", f"Could not decide on {subject.label}: {reason}.", rule.name, subject.urn)
            )
    for exemption in exemptions:
        if exemption not in used:
            message = f'The exemption for "{exemption.resource}" matches nothing. Remove it, or correct the name.'
            report.notices.append(Notice("unused-exemption", message, rule.name))
    if config.baseline:
        present = {portable(finding.urn) for finding in findings} | {portable(subject.urn) for subject, _ in undecided}
        if stale := sum(name == rule.name and resource not in present for name, resource in config.baseline.entries):
            message = f"{stale} of the baseline's findings no longer occur. Write it again, so that they cannot return."
            report.notices.append(Notice("stale-baseline", message, rule.name))
