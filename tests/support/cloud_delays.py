"""Sets some of the cloud's delays, which on the fast clock are over before a busy machine starts another step."""

_HOOK = """
import sys

if "firstup_sandbox.cloud" in sys.orig_argv:
    from firstup_sandbox.core import delays

    for name, seconds in {seconds}.items():
        setattr(delays, name, delays.Delay(seconds, seconds, seconds))
"""


def with_delays(sandbox, **seconds):
    """The `env` for a run."""
    return {"PYTHONPATH": str(sandbox.write("delays/sitecustomize.py", _HOOK.format(seconds=seconds)).parent)}
