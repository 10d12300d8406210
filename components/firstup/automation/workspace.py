"""A scratch project folder for one operation. All that lasts is in the backend."""

import contextlib
import json
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml
from pydantic import SecretStr

from firstup.automation.definition import Definition, plain_config
from firstup.automation.engine import Engine
from firstup.automation.events import Progress
from firstup.automation.failures import failure
from firstup.automation.inline import Inline
from firstup.automation.state import State
from firstup.errors import ConfigError, EngineError, MissingExtraError

_NO_SUCH_STACK = re.compile("no stack named.*found")


class Workspace:
    def __init__(self, stack: Definition, folder: Path, stop: threading.Event) -> None:
        self._stack = stack
        self._folder = folder
        self._flag = f"--stack={stack.name}"
        self.engine = Engine(
            folder, {**stack.env, **({"PULUMI_BACKEND_URL": stack.backend} if stack.backend else {})}, stop
        )
        # With `main`, a relative path means to the providers what it means to the program.
        # Without `toolchain`, a lock file above it would make the engine run gates with uv or Poetry.
        runtime = {"name": "python", "options": {"toolchain": "pip"}}
        self._write("Pulumi.yaml", {"name": stack.project, "runtime": runtime, "main": str(Path.cwd())})

    @classmethod
    @contextlib.contextmanager
    def scratch(cls, stack: Definition, stop: threading.Event) -> Iterator["Workspace"]:
        with tempfile.TemporaryDirectory(prefix="firstup-") as folder:
            yield cls(stack, Path(folder), stop)

    def state(self) -> State | None:
        """None if the backend has no such stack."""
        done = self.engine.run(["stack", "export", "--show-secrets", self._flag])
        if done.status and _NO_SUCH_STACK.search(done.stderr):
            return None
        if done.status:
            raise failure(self._stack.name, done.stderr)
        return State(json.loads(done.stdout))

    def prepare(self, state: State | None) -> None:
        """Write the stack's file, and create the stack if it has no state."""
        provider = self._stack.secrets_provider
        encryption = {} if state is None else state.encryption or ({"secretsprovider": provider} if provider else {})
        name = self._stack.name.rpartition("/")[2]
        self._write(f"Pulumi.{name}.yaml", {**encryption, "config": plain_config(self._stack)})
        if state is None:
            self.command("stack", "init", "--no-select", *([f"--secrets-provider={provider}"] if provider else []))
        for key, value in self._stack.config.items():
            if isinstance(value, SecretStr):
                # Pulumi takes one newline off its standard input.
                self.command("config", "set", "--secret", key, stdin=f"{value.get_secret_value()}\n")

    def command(self, *words: str, stdin: str = "") -> None:
        done = self.engine.run([*words, self._flag], stdin=stdin)
        if done.status:
            raise failure(self._stack.name, done.stderr)

    def deploy(self, *words: str, progress: Progress, program: Callable[[], object] | None = None) -> str:
        """Run a preview, up, refresh or destroy, and return its standard output."""
        inline = Inline(program) if program else None
        parallel = [f"--parallel={self._stack.parallel}"] if self._stack.parallel else []
        with contextlib.ExitStack() as running:
            client = running.enter_context(inline.serving()) if inline else []
            done = self.engine.run([*words, self._flag, *parallel, *client], hear=progress.hear)
        if not done.status:
            return done.stdout
        raised = inline.error if inline else None
        if isinstance(raised, ConfigError | MissingExtraError):
            raise raised
        name, timeline = self._stack.name, progress.recorder.timeline()
        if raised:
            message = f"{name}: the program raised {type(raised).__name__}: {raised}"
            raise EngineError(message, timeline=timeline) from raised
        raise failure(name, done.stderr, progress.errors, timeline)

    def _write(self, name: str, settings: object) -> None:
        (self._folder / name).write_text(yaml.safe_dump(settings), encoding="utf-8")
