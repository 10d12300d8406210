"""The rules as a policy pack for the engine."""

import re
import sys
from typing import Any

import grpc
from google.protobuf.json_format import MessageToDict
from pulumi.runtime import proto
from pulumi.runtime.proto import engine_pb2, engine_pb2_grpc
from pulumi_policy import EnforcementLevel, Policy, PolicyConfigSchema, PolicyPack, StackValidationPolicy
from pulumi_policy import policy as sdk

from firstup_policies import baseline
from firstup_policies.checker import check
from firstup_policies.config import RULE_SCHEMA, Config
from firstup_policies.errors import InputError
from firstup_policies.findings import Finding, problem_message, problems
from firstup_policies.readers.engine import Recorder
from firstup_policies.reports.text import notice_line, printable
from firstup_policies.rules import RULES
from firstup_policies.rules.rule import Rule


def serve() -> None:
    """Answer the engine until it ends this process."""
    findings: list[Finding] = []

    class Servicer(sdk._PolicyAnalyzerServicer):
        """Gives the rules the engine's requests as they are.

        The SDK's own view drops the edges to resources that are read, ends a policy at the first unknown value, and is
        decoded again for every policy. The SDK still declares the policies and reports at their configured levels.
        """

        recorder = Recorder()
        settings: Any = None
        runtime = ""

        def ConfigureStack(self, request: Any, context: Any) -> Any:  # noqa: N802
            self.runtime = request.tags.get("pulumi:runtime", "")
            return super().ConfigureStack(request, context)

        def Configure(self, request: Any, context: Any) -> Any:  # noqa: N802
            self.settings = request.policyConfig
            return super().Configure(request, context)  # type: ignore[no-untyped-call]

        def Analyze(self, request: Any, _context: Any) -> Any:  # noqa: N802
            self.recorder.record(request)
            return proto.AnalyzeResponse()

        def Remediate(self, _request: Any, _context: Any) -> Any:  # noqa: N802
            return proto.RemediateResponse()

        def AnalyzeStack(self, request: Any, context: Any) -> Any:  # noqa: N802
            try:
                report = check(self.recorder.graph(request), _config(self.settings or {}), self.runtime)
            except InputError as error:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, _inert(f"firstup: {error}"))
            findings[:] = report.findings
            _warn([f"firstup {notice_line(notice)}" for notice in report.notices])
            return super().AnalyzeStack(proto.AnalyzeStackRequest(), context)  # type: ignore[no-untyped-call]

    sdk._PolicyAnalyzerServicer = Servicer  # type: ignore[misc]
    PolicyPack("firstup", [*(_policy(rule, findings) for rule in RULES.values()), _baseline_policy()])


def _policy(rule: Rule, findings: list[Finding]) -> Policy:
    def report_findings(_arguments: Any, report: Any) -> None:
        for problem in problems(finding for finding in findings if finding.rule == rule.name):
            report(_inert(problem_message(problem)), problem[0].urn)

    level = EnforcementLevel(rule.level)
    return StackValidationPolicy(rule.name, rule.summary, report_findings, level, PolicyConfigSchema(RULE_SCHEMA))


def _baseline_policy() -> Policy:
    """Pulumi keeps config by policy, so the baseline needs one to be filed under."""
    summary = "Holds the findings that are known and tolerated. It reports nothing itself."
    schema = PolicyConfigSchema(baseline.SCHEMA)
    return StackValidationPolicy(baseline.BASELINE, summary, lambda *_: None, EnforcementLevel.ADVISORY, schema)


def _config(settings: Any) -> Config:
    levels = {value: name.lower() for name, value in proto.EnforcementLevel.items()}
    return Config.parse(
        {
            name: {**MessageToDict(entry.properties), "enforcementLevel": levels[entry.enforcementLevel]}
            for name, entry in settings.items()
        }
    )


def _inert(message: str) -> str:
    """Pulumi's display reads `<{%` as the start of a colour."""
    return printable(message).replace("<{%", "<{ %")


def _warn(messages: list[str]) -> None:
    """Notices go to the engine's log. As violations they would count as findings, and could be made to block."""
    addresses = [argument for argument in sys.argv[1:] if re.fullmatch(r"[\w.]+:\d+", argument)]
    for message in map(_inert, messages):
        if not addresses:
            print(message, file=sys.stderr, flush=True)
            continue
        with grpc.insecure_channel(addresses[0]) as channel:
            engine_pb2_grpc.EngineStub(channel).Log(engine_pb2.LogRequest(severity=engine_pb2.WARNING, message=message))
