"""Runs the Pulumi CLI, with the flags that Pulumi's own Automation API uses.

That API cannot interrupt a run, puts secret config on the command line, and drops the events that follow a slow or
failing callback.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from firstup.errors import EngineError

_POLL_SECONDS = 0.05


class Exit(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Engine:
    def __init__(self, folder: Path, env: Mapping[str, str], stop: threading.Event) -> None:
        """Setting `stop` interrupts the running command as one Ctrl-C would, and refuses further ones."""
        self._folder = folder
        self._stop = stop
        self._env = {
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            **os.environ,
            # Gates run in a process of the engine's, which must import what this one does.
            "PULUMI_PYTHON_CMD": sys.executable,
            "PYTHONPATH": os.pathsep.join(_own_import_paths()),
            **env,
            "PULUMI_DEBUG_COMMANDS": "true",  # for --event-log
        }
        # Going on past a failed gate crashes the engine, and leaves the stack locked.
        for name in ("PULUMI_CONTINUE_ON_ERROR", "PULUMI_OPTION_CONTINUE_ON_ERROR"):
            self._env.pop(name, None)

    def run(self, words: Sequence[str], *, hear: Callable[[Any], None] | None = None, stdin: str = "") -> Exit:
        return self._run(["pulumi", "--non-interactive", "--color=never", *words], self._folder, hear, stdin)

    def run_python(self, module: str, stdin: str) -> Exit:
        """Run a module with the environment and the folder that the engine gives gates, and so their credentials."""
        return self._run([sys.executable, "-P", "-m", module], Path.cwd(), None, stdin)

    def _run(self, words: Sequence[str], folder: Path, hear: Callable[[Any], None] | None, stdin: str) -> Exit:
        """Never leaves the process behind: on any exception it is interrupted, and has saved its state on return."""
        if self._stop.is_set():
            raise EngineError("The operation was cancelled.")
        with tempfile.NamedTemporaryFile(dir=self._folder) as log:
            process = self._start([*words, f"--event-log={log.name}"] if hear else words, folder)
            # Through pipes, since an export holds secrets that must not reach the disk.
            streams: list[str] = []
            reader = threading.Thread(target=lambda: streams.extend(process.communicate(stdin)))
            reader.start()
            is_interrupted, rest = False, b""
            try:
                while True:
                    reader.join(_POLL_SECONDS)
                    has_ended = not reader.is_alive()
                    *lines, rest = (rest + log.read()).split(b"\n")
                    for line in lines:
                        if hear:
                            hear(json.loads(line))
                    if has_ended:
                        return Exit(process.returncode, *streams)
                    if self._stop.is_set() and not is_interrupted:
                        is_interrupted = True
                        process.send_signal(signal.SIGINT)
            finally:
                # A second signal would end the engine at once, with operations pending.
                if not is_interrupted:
                    process.send_signal(signal.SIGINT)
                process.wait()
                reader.join()

    def _start(self, words: Sequence[str], folder: Path) -> subprocess.Popen[str]:
        try:
            return subprocess.Popen(
                words,
                cwd=folder,
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,  # Or a terminal's Ctrl-C would reach it twice: directly, and through us.
            )
        except OSError as error:
            raise EngineError(f"Cannot run `pulumi`: {error.strerror}. Install the Pulumi CLI on PATH.") from error


def _own_import_paths() -> list[str]:
    """What the interpreter would not find by itself. Its own folders would break other Pythons, like the AWS CLI's."""
    given = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    homes = [Path(home, lib) for home in (sys.prefix, sys.base_prefix) for lib in ("lib", sys.platlibdir)]
    added = [path for path in sys.path if not any(Path(path).is_relative_to(home) for home in homes)]
    return list(dict.fromkeys(str(Path(path).absolute()) for path in (*added, *given)))
