"""Stretches some of the cloud's delays, which on the fast clock are over before a busy machine starts another step."""

_HOOK = """
import sys

if "firstup_sandbox.cloud" in sys.orig_argv:
    from firstup_sandbox.core import delays

    vars(delays).update(dict.fromkeys({names}, delays.Delay(*[{seconds}] * 3)))
"""


def slowing(sandbox, *names, seconds):
    """The `env` for a run."""
    return {
        "PYTHONPATH": str(sandbox.write("slow/sitecustomize.py", _HOOK.format(names=names, seconds=seconds)).parent)
    }
