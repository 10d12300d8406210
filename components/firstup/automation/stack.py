"""A stack for blocking code."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pulumi import automation as auto

import firstup_policies
from firstup.automation.definition import Definition, Env, checked_options, function_of, policy_config
from firstup.automation.events import Diagnostic, OnEvent, Progress
from firstup.automation.outside_objects import require_no_outside_objects
from firstup.automation.result import Result
from firstup.automation.state import State
from firstup.automation.workspace import Workspace
from firstup.clusters.protection import PROTECTION_SUFFIX
from firstup.errors import ConfigError, EngineError, LockError, PolicyError
from firstup_policies import Finding


class Stack(Definition):
    """One Pulumi stack, run from your own program. It keeps nothing between calls, so any thread may use it.

    Args:
        name: The stack's name, or `organization/project/name`.
        program: A cluster's description, or a function that declares resources. Only `preview` and `up` need one.
        project: The Pulumi project's name.
        config: Stack config, as JSON data. A `SecretStr` value is encrypted.
        env: Added to the environment of the engine, its providers and the gates.
        backend: A URL as for `pulumi login`. By default, the backend that the CLI would use.
        secrets_provider: As for `pulumi stack init`. A stack that exists keeps its own.
        policy: Levels, exemptions and a baseline for the order check, as in a policy config file.
        parallel: How many resources the engine works on at once.

    Example:
        Stack("acme", {"kind": "eks", "version": "1.36", "node_pools": {"system": {}}}, project="tenants").up()
    """

    def preview(
        self,
        *,
        target: Sequence[str] | None = None,
        refresh: bool = False,
        policy_packs: Sequence[str | Path] = (),
        expect_no_changes: bool = False,
        env: Env | None = None,
        on_event: OnEvent | None = None,
    ) -> Result:
        """Plan an `up` with these arguments, as in `stack.preview().changes`. No finding makes it raise."""
        options = checked_options(target, policy_packs, refresh=refresh, expect_no_changes=expect_no_changes)
        options["program"], progress = function_of(self), Progress(on_event)
        with Workspace.scratch(self, env) as workspace:
            workspace.prepare(state := workspace.state())
            return _result(state, progress, _check_order(workspace, options, progress, on_event))

    def up(
        self,
        *,
        target: Sequence[str] | None = None,
        refresh: bool = False,
        policy_packs: Sequence[str | Path] = (),
        expect_no_changes: bool = False,
        env: Env | None = None,
        on_event: OnEvent | None = None,
    ) -> Result:
        """Check the order in a preview, then deploy. A mandatory finding raises `PolicyError` and changes nothing.

        Args:
            target: Change only the resources with these URNs, in which `*` and `**` are wildcards.
            refresh: Read the resources back from the cloud first.
            policy_packs: Folders of Pulumi policy packs. A mandatory violation raises `EngineError`.
            expect_no_changes: If anything would change, raise `EngineError` and change nothing.
            env: More variables, for this call alone.
            on_event: Gets each `Event`, on the calling thread. If it raises, the engine saves its state and stops.

        Example:
            stack.up(refresh=True, on_event=print)
        """
        options = checked_options(target, policy_packs, refresh=refresh, expect_no_changes=expect_no_changes)
        options["program"], progress = function_of(self), Progress(on_event)
        with Workspace.scratch(self, env) as workspace:
            workspace.prepare(workspace.state())
            # With the same options, since a pack or `expect_no_changes` fails an `up` only after its changes.
            findings = _check_order(workspace, options, Progress(None), on_event)
            if any(finding.level == "mandatory" for finding in findings):
                raise PolicyError(self.name, findings)
            workspace.deploy(auto.Stack.up, progress, show_secrets=False, **options)
            return _result(workspace.state(), progress, findings)

    def refresh(
        self,
        *,
        target: Sequence[str] | None = None,
        expect_no_changes: bool = False,
        env: Env | None = None,
        on_event: OnEvent | None = None,
    ) -> Result:
        """Read the resources back into the state, as in `stack.refresh()`. The arguments are those of `up`."""
        options, progress = checked_options(target, expect_no_changes=expect_no_changes), Progress(on_event)
        with Workspace.scratch(self, env) as workspace:
            workspace.prepare(workspace.existing_state())
            # A refresh would store what it found before it fails, and the next call would pass.
            if expect_no_changes:
                workspace.deploy(auto.Stack.preview_refresh, Progress(None), **options)
            workspace.deploy(auto.Stack.refresh, progress, show_secrets=False, **options)
            return _result(workspace.state(), progress)

    def destroy(
        self,
        *,
        remove: bool = False,
        check_outside_objects: bool = True,
        env: Env | None = None,
        on_event: OnEvent | None = None,
    ) -> Result:
        """Delete all of the stack's resources, or none if one is protected. A stack that does not exist is no error.

        Args:
            remove: Also remove the stack from the backend, as in `stack.destroy(remove=True)`.
            check_outside_objects: Delete nothing if an object from outside the stack holds a load balancer.
            env: As for `up`.
            on_event: As for `up`.
        """
        progress = Progress(on_event)
        with Workspace.scratch(self, env) as workspace:
            if (state := workspace.state()) is None:
                return _result(None, progress)
            workspace.prepare(state)
            # A protected resource and the teardown gate would each stop the destroy only after the workloads had gone.
            _preview_destroy(workspace)
            if check_outside_objects:
                require_no_outside_objects(self.name, state, workspace.command)
            # The stack is the only record of what may have been left behind.
            workspace.deploy(auto.Stack.destroy, progress, show_secrets=False, remove=remove and not state.unaccounted)
            return replace(_result(None, progress), unaccounted=state.unaccounted)

    def outputs(self) -> Mapping[str, Any]:
        """Read the outputs from the state. Secrets stay wrapped: `stack.outputs()["kubeconfig"].get_secret_value()`."""
        with Workspace.scratch(self) as workspace:
            return workspace.existing_state().outputs

    def unlock(self) -> None:
        """Break the lock that a killed run left. Calling `stack.unlock()` under a live run can corrupt the state."""
        with Workspace.scratch(self) as workspace:
            if workspace.state() is not None:
                auto.Stack.select(self.name, workspace).cancel()

    @contextlib.contextmanager
    def pulumi_stack(self) -> Iterator[auto.Stack]:
        """Open the stack as a `pulumi.automation.Stack`, which makes none of firstup's checks and reveals secrets.

        Example:
            with stack.pulumi_stack() as pulumi_stack:
                print(pulumi_stack.history())
        """
        program = None if self.program is None else function_of(self)
        with Workspace.scratch(self) as workspace:
            workspace.prepare(workspace.state() if program else workspace.existing_state())
            # An unmodified workspace on the same folder, so that each method does what Pulumi's manual says.
            plain = auto.LocalWorkspace(workspace.work_dir, program=program, env_vars=workspace.env_vars)
            yield auto.Stack.select(self.name, plain)

    @contextlib.contextmanager
    def ephemeral(self, *, on_event: OnEvent | None = None) -> Iterator[Result]:
        """Run `up`, then the block, then `destroy(remove=True)`, also after a failure. `on_event` hears both runs.

        Example:
            with stack.ephemeral() as result:
                run_tests(result.outputs["kubeconfig"].get_secret_value())
        """
        require_unused(self)
        with contextlib.ExitStack() as way_out:
            way_out.callback(self.destroy, remove=True, on_event=on_event)
            try:
                result = self.up(on_event=on_event)
            except LockError:
                way_out.pop_all()  # The stack is somebody else's.
                raise
            yield result


def require_unused(stack: Definition) -> None:
    """An ephemeral stack must not take over one that somebody means to keep."""
    function_of(stack)
    with Workspace.scratch(stack) as workspace:
        if (state := workspace.state()) and state.resources:
            advice = "Choose another name, or call `destroy()` first."
            raise ConfigError.at("name", f"{stack.name} has resources, which `ephemeral` would destroy. {advice}")


def _preview_destroy(workspace: Workspace) -> None:
    try:
        workspace.deploy(auto.Stack.preview_destroy, Progress(None))
    except EngineError as error:
        advice = "Nothing has been deleted."
        if PROTECTION_SUFFIX in str(error):
            advice += " To destroy the cluster, set `deletion_protection` to false and call `up()` first."
        raise EngineError(f"{error}\n{advice}", urns=error.urns, timeline=error.timeline) from None


def _check_order(
    workspace: Workspace, options: dict[str, Any], progress: Progress, on_event: OnEvent | None
) -> tuple[Finding, ...]:
    plan = workspace.deploy(auto.Stack.preview, progress, json=True, **options).stdout
    try:
        report = firstup_policies.check(
            firstup_policies.graph_of(json.loads(plan)), policy_config(workspace.definition)
        )
    except (firstup_policies.InputError, json.JSONDecodeError) as error:
        raise EngineError(f"{workspace.definition.name}: the preview's order cannot be checked: {error}") from None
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
