"""`firstup rehearse`: a stack up and down under many seeds, with hostile timing."""

import math
import os
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstup._support.text import printable
from firstup.cli.failing import CANNOT_RUN, refusing
from firstup.cli.files import show
from firstup.cli.rehearsal.given import Reference
from firstup.cli.rehearsal.plan import MINUTES, SPEED, Plan, require_project
from firstup.cli.sandbox import ChartsOption, ToolsOption, require_sandbox_extra

if TYPE_CHECKING:
    from firstup.cli.rehearsal.trial import Trial
    from firstup_policies import Report

app = typer.Typer()

_BAD, _INCOMPLETE = 1, 3
_MAX_JOBS_BY_DEFAULT = 4


def _positive(value: float) -> float:
    if not (math.isfinite(value) and value > 0):
        raise typer.BadParameter("give a number above 0.")
    return value


@app.command()
def rehearse(
    stack: Annotated[str, typer.Option(help="A stack of the project in this folder.")],
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="How many seeds.")] = 5,
    seed: Annotated[int, typer.Option(help="The first seed. The others follow it.")] = 1,
    allow_inert: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="A type that may go unmodelled; * matches anything.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Runs at once. By default one for each CPU, up to 4.")] = None,
    speed: Annotated[float, typer.Option(callback=_positive, help="Cloud delays are divided by this.")] = SPEED,
    parallel: Annotated[int | None, typer.Option(min=1, help="Passed on to Pulumi.")] = None,
    timeout: Annotated[float, typer.Option(callback=_positive, help="Minutes after which a run is bad.")] = MINUTES,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="STACK=PATH", help="A stack that it refers to: its project's folder, or its outputs."),
    ] = None,
    cluster: Annotated[
        bool, typer.Option("--cluster", help="Start with a cluster, in the default kubeconfig.")
    ] = False,
    kubeconfig_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="Start with a cluster, and set this config key to its kubeconfig.")
    ] = None,
    tools: ToolsOption = None,
    charts: ChartsOption = None,
) -> None:
    """Bring a stack up and down on a simulated cloud, under hostile timing.

    Exits 0 if every run is clean, 1 if one shows a race, 2 if it could not rehearse, and 3 if types were not modelled.
    """
    require_sandbox_extra()
    from firstup_sandbox import ensure_programs, find_charts, find_tools

    records, status = Path(tempfile.mkdtemp(prefix="firstup-rehearsal-")), CANNOT_RUN
    try:
        with refusing():
            chosen = find_tools(tools)
            require_project(stack, chosen.programs)
            plan = Plan(
                stack,
                speed,
                timeout,
                parallel,
                tuple(allow_inert or ()),
                chosen.choice,
                find_charts(charts),
                tuple(reference or ()),
                cluster or bool(kubeconfig_key),
                kubeconfig_key,
            )
            for option in plan.references:
                Reference.parse(option)
            ensure_programs()
            typer.echo(chosen.summary)
            jobs = jobs or min(os.cpu_count() or 1, _MAX_JOBS_BY_DEFAULT)
            status = _conclude(plan, *_run_all(plan, range(seed, seed + runs), jobs, records))
    finally:
        if status != _BAD:
            shutil.rmtree(records)
    raise typer.Exit(status)


def _run_all(plan: Plan, seeds: range, jobs: int, records: Path) -> tuple[list["Trial"], "Report"]:
    from firstup.cli.rehearsal import report
    from firstup.cli.rehearsal.trial import check_order, is_explained, run_trial
    from firstup.errors import FirstupError
    from firstup_policies.reports.text import to_text

    trials, stop, threads = [], threading.Event(), ThreadPoolExecutor(jobs)
    calm = cache(lambda: run_trial(plan, None, [], records / "calm", stop))
    typer.echo(report.HEADING)
    order = None
    try:
        order = threads.submit(check_order, plan, records / "preview", stop).result()
        for trial in threads.map(lambda n: run_trial(plan, n, order.findings, records / f"seed-{n}", stop), seeds):
            if trial.verdict == "bad" and not is_explained(trial, order.findings) and _fails_alike(trial, calm()):
                raise FirstupError(report.no_race(calm()))
            typer.echo(report.row(trial))
            trials.append(trial)
            if trial.verdict != "bad":
                shutil.rmtree(trial.records)
    except FirstupError:
        if order and order.findings:
            show(printable(f"\nThe program's order has findings:\n{to_text(order)}"))
        raise
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)
    return trials, order


def _fails_alike(hostile: "Trial", calm: "Trial") -> bool:
    return (
        calm.verdict == "bad" and not calm.has_race_hazard and bool(calm.failed & hostile.failed or not hostile.failed)
    )


def _conclude(plan: Plan, trials: list["Trial"], order: "Report") -> int:
    from firstup.cli.rehearsal import report
    from firstup_policies.reports.text import to_text

    bad = [trial for trial in trials if trial.verdict == "bad"]
    parts = [report.account(plan, trial) for trial in bad]
    if order.findings:
        bearing = "which may be the cause" if bad else "though no run showed their harm"
        parts.append(f"The program's order has findings, {bearing}:\n{to_text(order)}")
    gaps = report.gaps(trials)
    for part in filter(None, [*parts, gaps, report.summary(plan, trials)]):
        show(printable(f"\n{part}"))
    return _BAD if bad else _INCOMPLETE if gaps else 0
