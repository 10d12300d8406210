"""A timeline as one HTML page, with no script and nothing to fetch."""

from html import escape
from importlib.resources import files
from string import Template

from firstup._support.text import inert
from firstup.timeline.model import Step, Timeline
from firstup.timeline.words import clock, kind, summary

_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MAX_TICKS = 8


def to_html(timeline: Timeline, *, title: str = "Deployment") -> str:
    """Draw every step as a Gantt chart, on one HTML page with no script and nothing to fetch.

    Args:
        timeline: The timeline to draw.
        title: The page's heading.

    Example:
        Path("up.html").write_text(to_html(result.timeline, title="shop"), encoding="utf-8")
    """
    total = max(timeline.seconds, 1)
    tick = next((tick for tick in _TICK_SECONDS if total <= tick * _MAX_TICKS), total // _MAX_TICKS)
    critical = set(timeline.critical_path)
    return Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8")).substitute(
        title=_text(title),
        summary=summary(timeline),
        grid=f"{tick / total:.3%}",
        ticks="".join(f'<span style="left:{at / total:.3%}">{clock(at)}</span>' for at in range(0, total, tick)),
        rows="\n".join(_row(step, total, is_critical=step in critical) for step in timeline.steps),
    )


def _row(step: Step, total: int, *, is_critical: bool) -> str:
    classes = " ".join([step.outcome, *["gate"] * step.is_gate, *["critical"] * is_critical])
    mark = '<abbr title="On the critical path">*</abbr> ' if is_critical else ""
    place = f"left:{step.start / total:.3%};width:{step.seconds / total:.3%}"
    return (
        f'<tr class="{classes}"><th scope="row" title="{_text(step.urn)}">{mark}{_text(step.name)}</th>'
        f'<td>{_text(kind(step))}</td><td class="time">{clock(step.seconds)}</td>'
        f'<td class="lane"><i style="{place}" title="{clock(step.start)} to {clock(step.end)}"></i></td></tr>'
    )


def _text(text: str) -> str:
    return escape(inert(text))
