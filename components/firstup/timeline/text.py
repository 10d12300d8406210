"""A timeline for a terminal."""

from rich.cells import set_cell_size

from firstup._support.text import inert
from firstup.timeline.model import Step, Timeline
from firstup.timeline.words import clock, kind, summary

WORK, GATE = "\N{FULL BLOCK}", "\N{LIGHT SHADE}"
_MAX_ROWS = 12
_MIN_WIDTH = 60
_TIME_WIDTH = 7


def to_text(timeline: Timeline, *, width: int = 100, all_steps: bool = False) -> str:
    """Draw the longest steps of the critical path as plain text.

    Args:
        timeline: The timeline to draw.
        width: The width of a row, in columns. It is at least 60.
        all_steps: Draw every step, with a `*` on those of the critical path.

    Example:
        print(to_text(result.timeline, width=80))
    """
    if not timeline.steps:
        return summary(timeline)
    path = timeline.critical_path
    critical = set(path)
    notable = set(sorted(path, key=lambda step: (step.outcome == "done", -step.seconds))[:_MAX_ROWS])
    shown = timeline.steps if all_steps else [step for step in path if step in notable]
    labels = [f"{'* ' if step in critical else '  '}{inert(step.name)} ({kind(step)})" for step in shown]
    width = max(width, _MIN_WIDTH)
    label_width = min(max(map(len, labels)), width // 2)
    columns = width - label_width - _TIME_WIDTH - 4
    rows = [
        f"{_fit(label, label_width)} {clock(step.seconds):>{_TIME_WIDTH}} |{_bar(step, timeline.seconds, columns)}|"
        for step, label in zip(shown, labels, strict=True)
    ]
    legend = f"* critical path   {WORK} work   {GATE} gate"
    if not all_steps and (left_out := [step for step in path if step not in notable]):
        legend += f"   not shown: {len(left_out)} more on the path, {clock(sum(step.seconds for step in left_out))}"
    return "\n".join([summary(timeline), *rows, legend])


def _fit(label: str, width: int) -> str:
    """Cut from the middle, since the end says what kind of step it is and whether it failed."""
    if len(label) > width:
        label = f"{label[: width // 2 - 1]}..{label[-(width - width // 2 - 1) :]}"
    return set_cell_size(label, width)


def _bar(step: Step, total: int, columns: int) -> str:
    scale = columns / max(total, 1)
    first = min(round(step.start * scale), columns - 1)
    length = max(round(step.end * scale) - first, 1)
    return (" " * first + (GATE if step.is_gate else WORK) * length).ljust(columns)
