"""What both forms of a timeline say."""

from firstup._support.text import inert
from firstup.timeline.model import Step, Timeline


def clock(seconds: int) -> str:
    minutes, rest = divmod(seconds, 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def kind(step: Step) -> str:
    """`NodeGroup`, with the operation and the outcome where they are not the usual ones."""
    noun = "Provider" if step.type.startswith("pulumi:providers:") else step.type.rpartition(":")[2]
    return inert(", ".join(word for word in (noun, step.op, step.outcome) if word not in ("create", "done")))


def summary(timeline: Timeline) -> str:
    total, count = clock(timeline.seconds), len(timeline.steps)
    if not count:
        return f"No resource changed, in {total}."
    work = sum(step.seconds for step in timeline.critical_path if not step.is_gate)
    idle = timeline.seconds - work - timeline.gate_seconds
    return (
        f"{count} step{'s' * (count != 1)} in {total}. Critical path: {clock(work)} of work, "
        f"{clock(timeline.gate_seconds)} in gates, {clock(idle)} outside any step."
    )
