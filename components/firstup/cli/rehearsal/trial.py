"""One up and destroy under one seed, and what came of it."""

import contextlib
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from firstup.automation.events import Progress
from firstup.automation.failures import failure, is_closing
from firstup.cli.files import json_lines
from firstup.cli.rehearsal import given
from firstup.cli.rehearsal.limits import NO_CLUSTER, NO_EKS_CLUSTER, OWN_NODES, limit_in
from firstup.cli.rehearsal.plan import Plan
from firstup.cli.sandbox import SANDBOX_FAILED
from firstup.errors import FirstupError
from firstup.timeline import Step
from firstup_policies import Config, Finding, InputError, Report, check, graph_of, read_json
from firstup_policies.stack.machines import MACHINES
from firstup_policies.stack.types import EKS_CLUSTER, NODE_GROUP

Verdict = Literal["clean", "incomplete", "bad"]
Ending = Literal["ok", "failed", "timed out", "not run"]

_COMMANDS = ("up", "destroy")
_START = """
stack=$1 records=$2; shift 2
{given} || exit {not_given}
pulumi stack init "$stack" && {configure} || exit
"""
_NOT_GIVEN = 124
_LIFE = """
export PULUMI_DEBUG_COMMANDS=1
for command in up destroy; do
    pulumi $command --yes --skip-preview --non-interactive --event-log "$records/$command.jsonl" "$@"
    echo $? > "$records/$command.status"
done
"""
_PREVIEW = 'pulumi preview --json --show-sames > "$records/preview.json"'
_WEBHOOK_RULE = "object-races-webhook"
_POLL_SECONDS = 0.2
_LAST_LINES = 12
_KEPT_LINES = 4
# So a failure of such a finding's resource with no hazard has another cause.
_SHOWN_BY_A_HAZARD = ("role-used-before-policy", "nodes-before-egress")
_CLUSTER_TOO_LATE = ("cluster-named-by-string", "ambient-kubeconfig")


@dataclass(frozen=True)
class Hazard:
    name: str
    subject: str
    reason: str


@dataclass(frozen=True)
class Trial:
    seed: int
    seconds: float
    endings: dict[str, Ending]
    """By command."""
    errors: list[str]
    hazards: list[Hazard]
    faults: int
    inert: list[str]
    """The types that the sandbox did not model, less the allowed ones."""
    records: Path
    failed: frozenset[str] = frozenset()
    """The URNs of what failed. An empty one stands for the program itself."""

    @property
    def has_race_hazard(self) -> bool:
        """An object can also wait in vain for what the sandbox lacks, such as an ingress controller."""
        return any(hazard.name != "object-not-ready" for hazard in self.hazards)

    @property
    def verdict(self) -> Verdict:
        if self.hazards or set(self.endings.values()) != {"ok"}:
            return "bad"
        return "incomplete" if self.inert else "clean"


def run_trial(plan: Plan, seed: int | None, findings: Sequence[Finding], records: Path, stop: threading.Event) -> Trial:
    """With no seed, the timing is the typical one."""
    records.mkdir()
    start = time.monotonic()
    timing = [] if seed is None else [f"--seed={seed}", "--hostile", *_worst_case(findings)]
    options = [f"--journal={records / 'journal.jsonl'}", *timing]
    flags = [f"--parallel={plan.parallel}"] if plan.parallel else []
    status = _in_sandbox(plan, options, _LIFE, records, flags, stop)
    journal = list(_recorded(records / "journal.jsonl"))
    runs = {command: _progress(records / f"{command}.jsonl") for command in _COMMANDS}
    endings = {command: _ending(records, command) for command in _COMMANDS}
    if status == SANDBOX_FAILED:
        raise FirstupError(f"the sandbox failed under seed {seed}:\n{_last_lines(records)}")
    if status == _NOT_GIVEN:
        raise FirstupError(f"a stack or cluster that was to exist first did not come up:\n{_last_lines(records)}")
    hazards = [Hazard(e["hazard"], e["subject"], e.get("reason", e["event"])) for e in journal if "hazard" in e]
    errors = [error for command, run in runs.items() for error in _errors(command, endings[command], run)]
    steps = runs["up"].recorder.timeline().steps
    if limit := limit_in(errors) or _missing_cluster(plan, hazards, steps, findings) or missing_nodes(hazards, steps):
        raise FirstupError("\n".join([limit, *map(abridged, errors)]))
    if status is not None and endings["up"] != "ok" and not (hazards or steps):
        said = failure(plan.stack, _last_lines(records), runs["up"].errors)
        raise FirstupError(f"the program fails before it creates anything:\n{said}")
    inert = {entry["subject"] for entry in journal if entry["event"] == "inert"}
    return Trial(
        seed or 0,
        time.monotonic() - start,
        endings,
        errors,
        list(dict.fromkeys(hazards)),
        sum(entry["subject"].startswith(("api/", "step/")) and entry["event"] != "restarted" for entry in journal),
        sorted(kind for kind in inert if not any(fnmatchcase(kind, pattern) for pattern in plan.allowed)),
        records,
        frozenset(error.urn or "" for run in runs.values() for error in run.errors if not is_closing(error)),
    )


def is_explained(trial: Trial, findings: Sequence[Finding]) -> bool:
    """Whether something points to a race as the cause of a bad run."""
    suspects = (one for one in findings if one.rule not in _SHOWN_BY_A_HAZARD)
    return trial.has_race_hazard or any(trial.failed & {one.urn, *one.needs, *one.related} for one in suspects)


def abridged(error: str) -> str:
    """A traceback names its cause last."""
    lines = list(filter(str.strip, error.splitlines()))
    return "\n".join(lines if len(lines) <= 2 * _KEPT_LINES else [*lines[:_KEPT_LINES], "...", *lines[-_KEPT_LINES:]])


def _missing_cluster(
    plan: Plan, hazards: Sequence[Hazard], steps: Sequence[Step], findings: Sequence[Finding]
) -> str | None:
    is_own = any(step.type.endswith(("Cluster", ":Gate")) for step in steps) or any(
        finding.rule in _CLUSTER_TOO_LATE for finding in findings
    )
    names = {hazard.name for hazard in hazards}
    if "cluster-not-active" in names and not is_own:
        return NO_EKS_CLUSTER
    return NO_CLUSTER if "api-unreachable" in names and not (is_own or plan.cluster) else None


def missing_nodes(hazards: Sequence[Hazard], steps: Sequence[Step]) -> str | None:
    """With such nodes alone, pods stay pending under any timing."""
    types, names = {step.type for step in steps}, {hazard.name for hazard in hazards}
    has_only_own = types & set(MACHINES) and EKS_CLUSTER in types and NODE_GROUP not in types
    return OWN_NODES if has_only_own and names and names <= {"addon-degraded", "object-not-ready"} else None


def check_order(plan: Plan, records: Path, stop: threading.Event) -> Report:
    """What the rules find in a first preview. Nothing if it fails, since an `up` then says better why."""
    records.mkdir()
    if _in_sandbox(plan, [], _PREVIEW, records, [], stop) == 0:
        with contextlib.suppress(InputError):
            return check(graph_of(read_json(str(records / "preview.json"))), Config.parse({}))
    return Report([], [], [], 0)


def _worst_case(findings: Sequence[Finding]) -> list[str]:
    """The steps whose delay turns each finding into a failure. No delay can harm a program that is in order."""
    # An object is safe before a webhook exists. Its worst moment is straight after.
    late = ([finding.urn] if finding.rule == _WEBHOOK_RULE else finding.needs for finding in findings)
    steps = [("create", urn) for urns in late for urn in urns]
    steps += [("delete", finding.urn) for finding in findings if finding.needs]
    named = (Step(urn=urn, op=op, start=0, end=0, outcome="unfinished") for op, urn in dict.fromkeys(steps))
    return [f"--lag={step.op} {step.type} {step.name}" for step in named]


def _in_sandbox(
    plan: Plan, options: Sequence[str], script: str, records: Path, words: Sequence[str], stop: threading.Event
) -> int | None:
    """The exit status, or None if it was cut short."""
    configure = f"pulumi config set --secret -- {shlex.quote(plan.kubeconfig_key or '')} < {given.KUBECONFIG}"
    before = given.set_up(tuple(map(given.Reference.parse, plan.references)), records / "given", cluster=plan.cluster)
    start = _START.format(given=before, not_given=_NOT_GIVEN, configure=configure if plan.kubeconfig_key else "true")
    sandbox = [sys.executable, "-P", "-m", "firstup", "sandbox", "run", f"--speed={plan.speed}", *options]
    command = [*sandbox, *plan.folder_options, "--", "sh", "-c", start + script, "rehearsal"]
    command += [plan.stack, str(records), *words]
    deadline = time.monotonic() + plan.minutes * 60
    with (
        (records / "output.log").open("wb") as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        while process.poll() is None:
            if stop.wait(_POLL_SECONDS) or time.monotonic() > deadline:
                process.kill()
                return None
        return process.returncode


def _ending(records: Path, command: str) -> Ending:
    if (status := records / f"{command}.status").exists():
        return "ok" if status.read_text().strip() == "0" else "failed"
    return "timed out" if (records / f"{command}.jsonl").exists() else "not run"


def _errors(command: str, ending: Ending, run: Progress) -> list[str]:
    if ending == "timed out":
        steps = [step.name for step in run.recorder.timeline().steps if step.outcome == "unfinished"]
        return [f"{command} timed out, waiting for: {', '.join(steps) or 'the program'}"]
    if ending == "failed":
        return [f"{command} failed: {str(failure(command, '', run.errors)).removeprefix(f'{command}: ')}"]
    return []


def _progress(event_log: Path) -> Progress:
    progress = Progress(None)
    for event in _recorded(event_log):
        progress.hear(event)
    return progress


def _recorded(file: Path) -> Iterable[Any]:
    return json_lines(file) if file.exists() else ()


def _last_lines(records: Path) -> str:
    return "\n".join((records / "output.log").read_text(errors="replace").splitlines()[-_LAST_LINES:])
