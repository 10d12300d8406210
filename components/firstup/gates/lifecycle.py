"""When a gate runs, and one run of it, inside the provider's process."""

from collections.abc import Mapping
from typing import Any, NoReturn

from firstup.errors import GateError, MissingExtraError
from firstup.gates import host
from firstup.gates.kinds import KINDS, Kind
from firstup.gates.loop import Clock, wait_until
from firstup.gates.probes import Job
from firstup.gates.skipping import SKIP_VARIABLE, misspelling_of, skipped_names
from firstup.gates.status import Ready
from firstup.gates.status.guard import is_blank
from firstup.optional import load
from firstup.untrusted import printable

FORMAT = 1

Props = Mapping[str, Any]


def check(olds: Props, news: Props) -> dict[str, Any]:
    """The inputs to store. Refuses a change that the gate's kind forbids."""
    condition, kind = news["condition"], _kind(news)
    if _is_blanked(news):  # In a preview, as a backstop's is when a guarded value is unknown.
        return dict(news)
    refusal = kind.on_change and olds and load(kind.on_change)(olds["condition"], condition)
    if refusal and not _is_skipped(news):
        override = f"If the stack's record is wrong, run once with {SKIP_VARIABLE}={news['name']}."
        _fail(f"{news['name']}: {refusal}\n{override}")
    if kind.on_check:
        try:
            condition = load(kind.on_check)(_job(news, olds.get("condition")))
        except GateError as error:
            _fail(f"{news['name']}: {error}")
    return {**news, "condition": condition}


def vet(olds: Props, news: Props) -> None:
    """Refuses what the gate's kind forbids in a diff."""
    if (judge := _kind(news).on_diff) and (refusal := load(judge)(olds, news)):
        _fail(f"{news['name']}: {refusal}")


def is_replaced(olds: Props, news: Props) -> bool:
    key = _kind(news).replaced_by
    return key is not None and not _is_blanked(news) and olds["condition"].get(key) != news["condition"].get(key)


def _is_blanked(props: Props) -> bool:
    """Before it deletes a resource to replace it, the engine diffs each dependent with whole inputs made unknown."""
    return is_blank(props["condition"])


def is_due(olds: Props, news: Props) -> bool:
    kind = _kind(news)
    if _is_blanked(news) or (olds.get("skipped") and not _is_skipped(news)):
        return True
    if kind.once:
        return bool(olds["condition"].get("cluster") != news["condition"].get("cluster"))
    # A new deadline is no reason to look again, but a delete reads its deadline from the stored outputs.
    watched = ("kind", "access", "triggers", *(("timeout", "row") if kind.on_delete else ()))
    return _without_notes(olds) != _without_notes(news) or any(olds.get(key) != news.get(key) for key in watched)


def _without_notes(props: Props) -> dict[str, Any]:
    """`notes` are what a check remembers. The engine stores them with the inputs, also when nothing is updated."""
    return {key: value for key, value in props["condition"].items() if key != "notes"}


def create(props: Props, olds: Props | None = None) -> dict[str, Any]:
    """The outputs to store. Inputs keep their names in them, and so their secrecy."""
    probe, before = _kind(props).on_up, olds or {}
    ready = _run(probe, {**props, "found": before.get("found")}, "up", before.get("condition")) if probe else None
    found = dict(ready.found) if ready else before.get("found", {})
    return {**props, "skipped": bool(probe and not ready), "found": found}


def update(olds: Props, news: Props) -> dict[str, Any]:
    kind = _kind(olds)
    if kind.prunes and kind.on_delete:
        left = [hold for hold in olds["condition"]["holds"] if hold not in news["condition"]["holds"]]
        if left:
            _run(kind.on_delete, {**news, "condition": {**olds["condition"], "holds": left}}, "up")
    return create(news, olds)


def delete(props: Props) -> None:
    kind = _kind(props)
    if kind.on_delete:
        _run(kind.on_delete, props, kind.resumed_by)


def _run(probe: str, props: Props, command: str, previous: Props | None = None) -> Ready | None:
    """Wait until the probe is ready. None if the user asked to skip the gate."""
    name, row = props["name"], props["row"]
    if _is_skipped(props):
        later = " The next `pulumi up` without it checks the gate." if _kind(props).on_up else ""
        host.warn(row, f"{name} was skipped, as {SKIP_VARIABLE} asks.{later}")
        return None
    # A destroy runs no program, which would have warned.
    if probe == _kind(props).on_delete and (entry := misspelling_of(name)):
        host.warn(row, f"{name} is not skipped: {SKIP_VARIABLE} names {entry}.")
    try:
        start = load(probe)
    except MissingExtraError as error:
        _fail(f"{name}: {error}")
    with host.long_call(), start(_job(props, previous)) as look:
        outcome = wait_until(
            look,
            timeout=props["timeout"],
            pace=_kind(props).pace,
            report=lambda status: host.show(row, f"waiting: {status.seen}"),
            clock=Clock(host.cancelled),
        )
    if not isinstance(outcome.last, Ready):
        hint = "" if outcome.was_cancelled else _kind(props).hint
        _fail(f"{outcome.explain(name, command)}\n{hint}".rstrip())
    host.show(row, outcome.last.seen)
    return outcome.last


def _job(props: Props, previous: Props | None) -> Job:
    return Job(
        props["condition"],
        props.get("access") or {},
        props.get("configuredAt"),
        warn=lambda message: host.warn(props["row"], message),
        previous=previous,
        found=props.get("found") or {},
    )


def _kind(props: Props) -> Kind:
    if props["kind"] not in KINDS or props["format"] > FORMAT:
        _fail(f"{props['name']} was stored by a newer firstup. Upgrade firstup, then try again.")
    return KINDS[props["kind"]]


def _is_skipped(props: Props) -> bool:
    return props["name"] in skipped_names()


def _fail(message: str) -> NoReturn:
    host.hide_tracebacks()
    raise GateError(printable(message)) from None
