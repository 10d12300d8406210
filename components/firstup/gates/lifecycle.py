"""When a gate runs, and one run of it, inside the provider's process."""

import contextlib
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from firstup._pulumi import provider_host as host
from firstup._support.status import Ready, Status
from firstup._support.text import printable
from firstup.errors import GateError, MissingExtraError
from firstup.gates.base import Check, Cleanup, Condition, GateKind, GateRun, Guard, Props, Step
from firstup.gates.connection import changes_for
from firstup.gates.edits import is_blank
from firstup.gates.kinds import KINDS, kind_named
from firstup.gates.loop import Clock, wait_until
from firstup.gates.renewed_keys import note_keys, with_current_keys
from firstup.gates.skipping import SKIP_VARIABLE, misspelling_of, skipped_names

FORMAT = 1
K = TypeVar("K", bound=GateKind)


def check(olds: Props, news: Props) -> dict[str, Any]:
    """The inputs to store. Refuses a change that the gate's kind forbids."""
    condition, kind = news["condition"], _kind(news)
    note_keys(news.get("access"))
    if _is_blanked(news):  # In a preview, as a backstop's is when a guarded value is unknown.
        return dict(news)
    if issubclass(kind, Guard):
        if olds and (refusal := kind.refusal(olds["condition"], condition)) and not _is_skipped(news):
            override = f"If the stack's record is wrong, run once with {SKIP_VARIABLE}={news['name']}."
            _fail(f"{news['name']}: {refusal}\n{override}")
        try:
            condition = kind.to_store(_gate_run(news, olds.get("condition")))
        except GateError as error:
            _fail(f"{news['name']}: {error}")
    if not olds:
        _describe(None, news)
    return {**news, "condition": condition}


def validate(olds: Props, news: Props) -> None:
    """Refuses what the gate's kind forbids in a diff."""
    if issubclass(kind := _kind(news), Guard) and (refusal := kind.diff_refusal(olds, news)):
        _fail(f"{news['name']}: {refusal}")


def is_replaced(olds: Props, news: Props) -> bool:
    key = _kind(news).replaced_by
    return key is not None and not _is_blanked(news) and olds["condition"].get(key) != news["condition"].get(key)


def is_due(olds: Props, news: Props) -> bool:
    if _is_blanked(news):
        return True
    kind = _kind(news)
    # A new deadline is no reason to poll again, but a delete reads its deadline and URN from the stored outputs.
    watched = ("kind", "access", "triggers", *(("timeout", "row") if issubclass(kind, Cleanup) else ()))
    if kind.once:
        has_changed = olds["condition"].get("cluster") != news["condition"].get("cluster")
    else:
        has_changed = _without_notes(olds) != _without_notes(news) or any(olds.get(k) != news.get(k) for k in watched)
    if has_changed:
        _describe(olds["condition"], news)
    return bool(has_changed or (olds.get("skipped") and not _is_skipped(news)))


def create(props: Props, olds: Props | None = None) -> dict[str, Any]:
    """The outputs to store. Inputs keep their names in them, and so their secrecy."""
    kind, before = _kind(props), olds or {}
    if not issubclass(kind, Check):
        return {**props, "skipped": False, "found": before.get("found", {})}
    ready = _wait(kind, kind.run, {**props, "found": before.get("found")}, "up", before.get("condition"))
    return {**props, "skipped": not ready, "found": dict(ready.found) if ready else before.get("found", {})}


def update(olds: Props, news: Props) -> dict[str, Any]:
    if issubclass(kind := _kind(olds), Cleanup) and kind.prunes:
        left = [hold for hold in olds["condition"]["holds"] if hold not in news["condition"]["holds"]]
        if left:
            _wait(kind, kind.clean_up, {**news, "condition": {**olds["condition"], "holds": left}}, "up")
    return create(news, olds)


def delete(props: Props) -> None:
    try:
        kind = _kind(props)
    except GateError:
        if _is_skipped(props):  # So a gate can be deleted without the extra, or the release, that its kind needs.
            return
        raise
    if issubclass(kind, Cleanup):
        # A destroy runs no program, which would have warned.
        if not _is_skipped(props) and (entry := misspelling_of(props["name"])):
            host.warn(_urn(props), f"{props['name']} is not skipped: {SKIP_VARIABLE} names {entry}.")
        _wait(kind, kind.clean_up, {**props, "access": with_current_keys(props.get("access"))}, kind.resumed_by)


def _wait(
    kind: type[K], poll: Callable[[K], Status], props: Props, command: str, previous: Condition | None = None
) -> Ready | None:
    """Until `poll` is ready. None if the user asked to skip the gate."""
    name, urn = props["name"], _urn(props)
    if _is_skipped(props):
        later = " The next `pulumi up` without it checks the gate." if issubclass(kind, Check) else ""
        host.warn(urn, f"{name} was skipped, as {SKIP_VARIABLE} asks.{later}")
        return None
    with host.long_call(), contextlib.closing(kind.load(_gate_run(props, previous))) as gate:
        outcome = wait_until(
            lambda: poll(gate),
            timeout=props["timeout"],
            pace=kind.pace,
            report=lambda status: host.show(urn, f"waiting: {status.seen}"),
            clock=Clock(host.cancelled),
            changes=changes_for(gate),
        )
    if not isinstance(outcome.last, Ready):
        _fail(f"{outcome.explain(name, command)}\n{'' if outcome.was_cancelled else kind.hint}".rstrip())
    host.show(urn, outcome.last.seen)
    return outcome.last


def _describe(old: Condition | None, news: Props) -> None:
    """What happens to something that already runs also stays in the diagnostics."""
    if issubclass(kind := _kind(news), Step) and (line := kind.describe(old, news["condition"])):
        (host.show if old is None or line == kind.does else host.tell)(_urn(news), line)


def _gate_run(props: Props, previous: Condition | None) -> GateRun:
    return GateRun(
        props["condition"],
        props.get("access") or {},
        props.get("configuredAt"),
        warn=lambda message: host.warn(_urn(props), message),
        previous=previous,
        found=props.get("found") or {},
        urn=_urn(props),
    )


def _kind(props: Props) -> type[GateKind]:
    if props["kind"] not in KINDS or props["format"] > FORMAT:
        _fail(f"{props['name']} was stored by a newer firstup. Upgrade firstup, then try again.")
    try:
        return kind_named(props["kind"])
    except MissingExtraError as error:
        _fail(f"{props['name']}: {error}")


def _urn(props: Props) -> str:
    return str(props["row"])


def _is_blanked(props: Props) -> bool:
    """Before it deletes a resource to replace it, the engine diffs each dependent with whole inputs made unknown."""
    return is_blank(props["condition"])


def _without_notes(props: Props) -> dict[str, Any]:
    """`notes` are what a gate remembers. The engine stores them with the inputs, also when nothing is updated."""
    return {key: value for key, value in props["condition"].items() if key != "notes"}


def _is_skipped(props: Props) -> bool:
    return props["name"] in skipped_names()


def _fail(message: str) -> NoReturn:
    host.hide_tracebacks()
    raise GateError(printable(message)) from None
