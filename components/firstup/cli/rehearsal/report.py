"""What a rehearsal prints."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence

from firstup._support.text import count
from firstup.cli.rehearsal.limits import NOT_TIMING
from firstup.cli.rehearsal.plan import Plan
from firstup.cli.rehearsal.trial import Trial, abridged
from firstup.timeline.words import clock

_ROW = "{:>6}  {:<10}  {:<9}  {:<9}  {:>6}  {:>6}  {}"

HEADING = _ROW.format("Seed", "Result", "Up", "Destroy", "Faults", "Time", "Hazards")


def row(trial: Trial) -> str:
    hazards = ", ".join(dict.fromkeys(hazard.name for hazard in trial.hazards))
    up, destroy = trial.endings.values()
    return _ROW.format(
        trial.seed, trial.verdict, up, destroy, trial.faults, clock(round(trial.seconds)), hazards or "-"
    )


def account(plan: Plan, trial: Trial) -> str:
    """Why a run was bad."""
    lines = [f"hazard {hazard.name}: {hazard.subject}: {hazard.reason}" for hazard in trial.hazards]
    lines += [line for error in trial.errors for line in abridged(error).splitlines()]
    lines += [f"Records: {trial.records}", f"Replay: {plan.replay(trial.seed)}"]
    return f"Seed {trial.seed}:\n" + textwrap.indent("\n".join(lines), "  ")


def no_race(trial: Trial) -> str:
    inert = [f"The sandbox invented the outputs of {', '.join(trial.inert)}."] if trial.inert else []
    return "\n".join([NOT_TIMING, *inert, *map(abridged, trial.errors)])


def gaps(trials: Sequence[Trial]) -> str | None:
    if not (inert := sorted({kind for trial in trials for kind in trial.inert})):
        return None
    flags = " ".join(f"--allow-inert {shlex.quote(kind)}" for kind in inert)
    return (
        f"Incomplete: the sandbox does not model {', '.join(inert)}. These did nothing, so a race of theirs "
        f"could not show.\nTo accept that, add: {flags}"
    )


def summary(plan: Plan, trials: Sequence[Trial]) -> str:
    verdicts = Counter(trial.verdict for trial in trials)
    tally = ", ".join(f"{number} {verdict}" for verdict, number in sorted(verdicts.items()))
    return f"{count(len(trials), 'run')} of {plan.stack} on the simulated cloud: {tally}."
