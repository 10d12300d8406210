"""A scratch project folder for one operation. All that lasts is in the backend."""

import contextlib
import queue
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pulumi import automation as auto
from pydantic import SecretStr

from firstup.automation.command import CommandFailedError, InterruptibleCommand, engine_env
from firstup.automation.definition import Definition, Env, checked_env, plain_config
from firstup.automation.events import Progress, as_logged
from firstup.automation.failures import failure, is_error
from firstup.automation.state import State
from firstup.errors import ConfigError, EngineError, MissingExtraError

T = TypeVar("T")


class Workspace(auto.LocalWorkspace):
    def __init__(self, stack: Definition, folder: str, call_env: Env | None = None) -> None:
        backend = {"PULUMI_BACKEND_URL": stack.backend} if stack.backend else {}
        env = engine_env(checked_env({**stack.env, **(call_env or {}), **backend}))
        self.definition, self.command = stack, InterruptibleCommand(folder, env)
        # With `main`, a relative path means to the providers what it means to the program.
        # Without `toolchain`, a lock file above it would make the engine run gates with uv or Poetry.
        runtime = auto.ProjectRuntimeInfo("python", {"toolchain": "pip"})
        project = auto.ProjectSettings(stack.project, runtime, main=str(Path.cwd()))
        super().__init__(folder, env_vars=env, project_settings=project, pulumi_command=self.command)

    @classmethod
    @contextlib.contextmanager
    def scratch(cls, stack: Definition, env: Env | None = None) -> Iterator["Workspace"]:
        with tempfile.TemporaryDirectory(prefix="firstup-") as folder:
            try:
                yield cls(stack, folder, env)
            except CommandFailedError as error:
                raise failure(stack.name, error.stderr) from None

    def select_stack(self, stack_name: str) -> None:
        """Every command names its stack. Selecting would leave a file in Pulumi's home for each scratch folder."""

    def stack_outputs(self, stack_name: str) -> auto.OutputMap:
        """Spares each `up` two commands. Outputs are read from the state, which marks a secret at any depth."""
        return {}

    def state(self) -> State | None:
        """None if the backend has no such stack."""
        try:
            return State(vars(self.export_stack(self.definition.name)))
        except CommandFailedError as error:
            if is_error(error.stderr, auto.StackNotFoundError):
                return None
            raise

    def existing_state(self) -> State:
        if (state := self.state()) is None:
            stack = self.definition
            raise ConfigError.at("name", f"the backend has no stack {stack.project}/{stack.name}. Check both names.")
        return state

    def prepare(self, state: State | None) -> None:
        """Write the stack's file, and create the stack if it has no state."""
        provider = self.definition.secrets_provider
        encryption = {} if state is None else state.encryption or {"secrets_provider": provider}
        self.save_stack_settings(
            self.definition.name, auto.StackSettings(**encryption, config=plain_config(self.definition))
        )
        if state is None:
            self._run("stack", "init", "--no-select", *([f"--secrets-provider={provider}"] if provider else []))
        for key, value in self.definition.config.items():
            if isinstance(value, SecretStr):
                # `set_config` would put the secret on a command line. Pulumi takes one newline off its input.
                self._run("config", "set", "--secret", key, stdin=f"{value.get_secret_value()}\n")

    def deploy(self, method: Callable[..., T], progress: Progress, **arguments: Any) -> T:
        """Call a method of Pulumi's `Stack`. Its events go through a queue, so that they reach the calling thread."""
        events: queue.SimpleQueue[auto.EngineEvent] = queue.SimpleQueue()
        raised: list[Exception] = []

        def deliver() -> None:
            while not events.empty():
                progress.hear(as_logged(events.get()))

        if program := arguments.get("program"):
            arguments["program"] = lambda: _call(program, raised)
        stack = auto.Stack.select(self.definition.name, self)
        self.command.on_poll = deliver
        try:
            result = method(stack, parallel=self.definition.parallel, on_event=events.put, **arguments)
        except CommandFailedError as error:
            stderr = error.stderr
        else:
            deliver()
            return result
        deliver()
        name, timeline = self.definition.name, progress.recorder.timeline()
        if not raised:
            raise failure(name, stderr, progress.errors, timeline)
        if isinstance(cause := raised[0], ConfigError | MissingExtraError):
            raise cause
        raise EngineError(f"{name}: the program raised {type(cause).__name__}: {cause}", timeline=timeline) from cause

    def _run(self, *args: str, stdin: str = "") -> None:
        self.command.run([*args, f"--stack={self.definition.name}"], self.work_dir, {}, stdin=stdin)


def _call(program: Callable[[], object], raised: list[Exception]) -> object:
    """Keeps the program's exception, which reaches the engine only as text."""
    try:
        return program()
    except Exception as error:
        raised.append(error)
        raise
