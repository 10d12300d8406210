"""The operations, each blocking and each ended early by `stop`."""

import json
import threading
from collections.abc import Callable

import firstup_policies
from firstup.automation.definition import Definition, function_of, policy_config
from firstup.automation.events import Diagnostic, OnEvent, Progress
from firstup.automation.outside_objects import require_no_outside_objects
from firstup.automation.result import Result
from firstup.automation.state import State
from firstup.automation.workspace import Workspace
from firstup.clusters.protection import PROTECTION_SUFFIX
from firstup.errors import ConfigError, EngineError, PolicyError
from firstup_policies import Finding

_AT_ONCE = ("--yes", "--skip-preview")


def preview(stack: Definition, stop: threading.Event, on_event: OnEvent | None) -> Result:
    program, progress = function_of(stack), Progress(on_event)
    with Workspace.scratch(stack, stop) as workspace:
        workspace.prepare(state := workspace.state())
        return _result(state, progress, _check_order(stack, workspace, program, progress, on_event))


def up(stack: Definition, stop: threading.Event, on_event: OnEvent | None) -> Result:
    program, progress = function_of(stack), Progress(on_event)
    with Workspace.scratch(stack, stop) as workspace:
        workspace.prepare(workspace.state())
        findings = _check_order(stack, workspace, program, Progress(None), on_event)
        if any(finding.level == "mandatory" for finding in findings):
            raise PolicyError(stack.name, findings)
        workspace.deploy("up", *_AT_ONCE, progress=progress, program=program)
        return _result(workspace.state(), progress, findings)


def refresh(stack: Definition, stop: threading.Event, on_event: OnEvent | None) -> Result:
    progress = Progress(on_event)
    with Workspace.scratch(stack, stop) as workspace:
        if (state := workspace.state()) is None:
            raise ConfigError.at("name", f"the backend has no stack {stack.project}/{stack.name}. Check both names.")
        workspace.prepare(state)
        workspace.deploy("refresh", *_AT_ONCE, progress=progress)
        return _result(workspace.state(), progress)


def destroy(
    stack: Definition, stop: threading.Event, on_event: OnEvent | None, *, remove: bool, check_outside_objects: bool
) -> Result:
    progress = Progress(on_event)
    with Workspace.scratch(stack, stop) as workspace:
        if (state := workspace.state()) is None:
            return _result(None, progress)
        workspace.prepare(state)
        # A protected resource and the teardown gate would each stop the destroy only after the workloads had gone.
        _preview_destroy(workspace)
        if check_outside_objects:
            require_no_outside_objects(stack, state, workspace.engine)
        workspace.deploy("destroy", *_AT_ONCE, progress=progress)
        # The stack is the only record of what may have been left behind.
        if remove and not state.unaccounted:
            workspace.command("stack", "rm", "--yes")
        timeline = progress.recorder.timeline()
        return Result(
            outputs={}, changes=progress.changes, findings=(), unaccounted=state.unaccounted, timeline=timeline
        )


def unlock(stack: Definition, stop: threading.Event) -> None:
    with Workspace.scratch(stack, stop) as workspace:
        if workspace.state() is not None:
            workspace.command("cancel", "--yes")


def require_unused(stack: Definition, stop: threading.Event) -> None:
    """An ephemeral stack must not take over one that somebody means to keep."""
    function_of(stack)
    with Workspace.scratch(stack, stop) as workspace:
        if (state := workspace.state()) and state.resources:
            advice = "Choose another name, or call `destroy()` first."
            raise ConfigError.at("name", f"{stack.name} has resources, which `ephemeral` would destroy. {advice}")


def _preview_destroy(workspace: Workspace) -> None:
    try:
        workspace.deploy("destroy", "--preview-only", progress=Progress(None))
    except EngineError as error:
        advice = "Nothing has been deleted."
        if PROTECTION_SUFFIX in str(error):
            advice += " To destroy the cluster, set `deletion_protection` to false and call `up()` first."
        raise EngineError(f"{error}\n{advice}", urns=error.urns, timeline=error.timeline) from None


def _check_order(
    stack: Definition, workspace: Workspace, program: Callable[[], object], progress: Progress, on_event: OnEvent | None
) -> tuple[Finding, ...]:
    plan = workspace.deploy("preview", "--json", "--show-sames", progress=progress, program=program)
    try:
        report = firstup_policies.check(firstup_policies.graph_of(json.loads(plan)), policy_config(stack))
    except (firstup_policies.InputError, json.JSONDecodeError) as error:
        raise EngineError(f"{stack.name}: the preview's order cannot be checked: {error}") from None
    for notice in report.notices:
        if on_event:
            on_event(Diagnostic("warning", notice.message, notice.urn or None))
    return tuple(report.findings)


def _result(state: State | None, progress: Progress, findings: tuple[Finding, ...] = ()) -> Result:
    state = state or State({})
    return Result(
        outputs=state.outputs,
        changes=progress.changes,
        findings=findings,
        unaccounted=state.unaccounted,
        timeline=progress.recorder.timeline(state.export),
    )
