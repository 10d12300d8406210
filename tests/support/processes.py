"""Runs commands, waits for conditions and ends processes, inside the sandbox."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

_PATIENCE_SECONDS = 240


def attempt(*command, env=None, stdin=None):
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | (env or {})
    )


def shell(*command, ok=True, env=None, stdin=None):
    """The command's output, which is also printed, for a failing test's report."""
    done = attempt(*command, env=env, stdin=stdin)
    print("$", *command, f"-> {done.returncode}\n{done.stdout if (done.returncode == 0) != ok else ''}", flush=True)
    assert (done.returncode == 0) == ok, f"{' '.join(command)} exited with {done.returncode}"
    return done.stdout


def eventually(condition, what):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"never saw: {what}"
        time.sleep(0.2)
    return result


def kill_with_descendants(pid):
    """As a CI runner ends a job. Each is stopped first, so that it starts no more and saves nothing."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError):
                if f"\nPPid:\t{pid}\n" in status.read_text():
                    kill_with_descendants(int(status.parent.name))
        os.kill(pid, signal.SIGKILL)


def aws(*words):
    return json.loads(shell("aws", *words) or "{}")
