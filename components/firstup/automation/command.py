"""How Pulumi's Automation API starts the CLI for firstup. Pulumi's own way cannot interrupt a run."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path

from pulumi import automation as auto
from semver import VersionInfo

from firstup.errors import EngineError

_POLL_SECONDS = 0.05

stop_request: ContextVar[threading.Event] = ContextVar("stop_request")
"""Setting this thread's event interrupts its running command as one Ctrl-C would, and refuses further commands."""


class CommandFailedError(auto.CommandError):
    """Leaves out standard output, which for an export holds secrets."""

    def __init__(self, result: auto.CommandResult) -> None:
        super().__init__(auto.CommandResult("", result.stderr, result.code))
        self.stderr = result.stderr


class InterruptibleCommand(auto.PulumiCommand):
    def __init__(self, folder: str, env: Mapping[str, str]) -> None:
        self._env, self._stop = env, stop_request.get(threading.Event())
        self.on_poll: Callable[[], None] = lambda: None
        # Not the base's constructor, which would look for the CLI on this process's PATH and not on that of `env`.
        self.command = "pulumi"
        version = self.run(["version"], folder, {}).stdout.strip().removeprefix("v")
        self.version = VersionInfo.parse(version) if VersionInfo.is_valid(version) else VersionInfo(3)

    def run(
        self,
        args: list[str],
        cwd: str,
        additional_env: Mapping[str, str],
        on_output: auto.OnOutput | None = None,
        on_error: auto.OnOutput | None = None,
        *,
        stdin: str = "",
    ) -> auto.CommandResult:
        # The order check needs the unchanged resources too, and Pulumi's `preview` has no argument for that.
        args = [*args, "--show-sames"] if args[0] == "preview" else args
        result = self.execute([self.command, "--non-interactive", "--color=never", *args], cwd, additional_env, stdin)
        if result.code:
            raise CommandFailedError(result)
        return result

    def execute(self, args: Sequence[str], cwd: str, env: Mapping[str, str], stdin: str) -> auto.CommandResult:
        """Never leaves the process behind: on any exception it is interrupted, and has saved its state on return."""
        if self._stop.is_set():
            raise EngineError("The operation was cancelled.")
        try:
            process = subprocess.Popen(
                args,
                cwd=cwd,
                env={**os.environ, **self._env, **env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,  # Or a terminal's Ctrl-C would reach it twice: directly, and through us.
            )
        except OSError as error:
            raise EngineError(f"Cannot run `pulumi`: {error.strerror}. Install the Pulumi CLI on PATH.") from error
        streams: list[str] = []
        reader = threading.Thread(target=lambda: streams.extend(process.communicate(stdin)))
        reader.start()
        is_interrupted = False
        try:
            while reader.is_alive():
                reader.join(_POLL_SECONDS)
                self.on_poll()
                if self._stop.is_set() and not is_interrupted:
                    is_interrupted = True
                    process.send_signal(signal.SIGINT)
        finally:
            # A second signal would end the engine at once, with operations pending.
            if not is_interrupted:
                process.send_signal(signal.SIGINT)
            process.wait()
            reader.join()
        return auto.CommandResult(streams[0], streams[1], process.returncode)


def engine_env(given: Mapping[str, str]) -> dict[str, str]:
    """What the engine needs beyond this process's environment."""
    return {
        "PULUMI_SKIP_UPDATE_CHECK": os.environ.get("PULUMI_SKIP_UPDATE_CHECK", "true"),
        # Gates run in a process of the engine's, which must import what this one does.
        "PULUMI_PYTHON_CMD": sys.executable,
        "PYTHONPATH": os.pathsep.join(_own_import_paths()),
        **given,
        # Going on past a failed gate crashes the engine, and leaves the stack locked.
        "PULUMI_CONTINUE_ON_ERROR": "false",
        "PULUMI_OPTION_CONTINUE_ON_ERROR": "false",
    }


def _own_import_paths() -> list[str]:
    """What the interpreter would not find by itself. Its own folders would break other Pythons, like the AWS CLI's."""
    given = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    homes = [Path(home, lib) for home in (sys.prefix, sys.base_prefix) for lib in ("lib", sys.platlibdir)]
    added = [path for path in sys.path if not any(Path(path).is_relative_to(home) for home in homes)]
    return list(dict.fromkeys(str(Path(path).absolute()) for path in (*added, *given)))
