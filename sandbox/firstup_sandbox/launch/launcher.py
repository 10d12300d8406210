"""The half of a run that stays outside the namespaces."""

import math
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from firstup_sandbox.charts.archives import archives_in
from firstup_sandbox.errors import SandboxError
from firstup_sandbox.install import host_requests
from firstup_sandbox.install.programs import ensure_programs
from firstup_sandbox.launch.tools import find_tools
from firstup_sandbox.layout import INIT_MODULE, Settings

CHARTS_VARIABLE = "FIRSTUP_CHARTS"
FORWARDED_INTERRUPT = signal.SIGUSR1
_INTERRUPTS_BEFORE_KILL = 3


def run(
    command: Sequence[str],
    *,
    speed: float = 60,
    seed: int | None = None,
    hostile: bool = False,
    lagging: Sequence[str] = (),
    journal: str | os.PathLike[str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    tools: str | os.PathLike[str] | None = None,
    charts: str | os.PathLike[str] | None = None,
) -> int:
    """Run a command next to a new, empty cloud, and return its exit status (128 + N if signal N ended it).

    Args:
        command: The program and its arguments. It inherits the standard streams.
        speed: Cloud delays are the real ones divided by this.
        seed: Varies the delays, repeatably. Without one, each delay is the typical one.
        hostile: Adds long-tailed delays, steps that lag, failing API calls and an API server that restarts.
        lagging: Steps to hold back for longest, each as `create TYPE NAME` or `delete TYPE NAME`.
        journal: A file to write the cloud's events to, as JSON Lines.
        cwd: The folder to run in; by default the current one.
        tools: A folder with the engine or plugins to run, or `none` for the sandbox's own; see `find_tools`.
        charts: A folder of chart archives to serve in place of the sandbox's fake charts; by default FIRSTUP_CHARTS.

    Raises:
        SandboxError: if an argument is wrong, or the sandbox itself fails.
    """
    if isinstance(command, str) or not command:
        raise SandboxError("Give the command as a list of words, such as ['pulumi', 'up'].")
    if not (math.isfinite(speed) and speed > 0):
        raise SandboxError(f"The speed must be a number above 0, not {speed}. 1 is real time; the default is 60.")
    if cwd is not None and not Path(cwd).is_dir():
        raise SandboxError(f"Cannot run in {cwd}: it is not a folder.")
    if hostile and seed is None:
        raise SandboxError("Hostile timing is drawn from a seed. Give one, such as 1.")
    prefix, chosen, archives = ensure_programs(), find_tools(tools), find_charts(charts)
    settings = Settings(str(prefix), str(prefix / "run"), speed, seed, _start_journal(journal), hostile, list(lagging))
    settings = replace(settings, tools=chosen.programs, tools_choice=chosen.choice, charts=archives)
    print(chosen.summary, file=sys.stderr, flush=True)

    reader, writer = os.pipe()
    with os.fdopen(reader) as errors, host_requests.serving() as requests:
        arguments = [str(os.getpid()), str(writer), replace(settings, host_requests=requests).dumps(), *command]
        try:
            keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", INIT_MODULE, *arguments],
                cwd=cwd,
                pass_fds=[writer, requests],
            )
        finally:
            os.close(writer)
        try:
            status = _wait(keeper)
        finally:
            keeper.kill()
        if failure := errors.read():
            raise SandboxError(failure)
    return status if status >= 0 else 128 - status


def find_charts(folder: str | os.PathLike[str] | None = None) -> str | None:
    """The absolute path of the user's chart archives, if any. Raises `SandboxError` if they cannot be served."""
    if not (folder := folder or os.environ.get(CHARTS_VARIABLE)):
        return None
    if not archives_in(path := Path(folder).expanduser().absolute()):
        raise SandboxError(f"{path} is no folder with chart archives (*.tgz). Put some there with `helm pull`.")
    return str(path)


def _start_journal(journal: str | os.PathLike[str] | None) -> str | None:
    if journal is None:
        return None
    try:
        Path(journal).write_text("")
    except OSError as error:
        raise SandboxError(
            f"Cannot write the journal {journal}: {error.strerror}. Name a file in a folder that you can write."
        ) from error
    return str(Path(journal).absolute())


def _wait(keeper: subprocess.Popen[bytes]) -> int:
    """Ctrl-C is the command's to handle: Pulumi uses the first to stop gracefully, and the second to stop at once."""
    for _ in range(_INTERRUPTS_BEFORE_KILL):
        try:
            return keeper.wait()
        except KeyboardInterrupt:
            keeper.send_signal(FORWARDED_INTERRUPT)
    return -signal.SIGINT
