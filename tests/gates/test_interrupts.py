"""Ctrl-C in the program's own process, which only a current Python host passes on."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("started_as", "error", "is_shown"),
    [
        ("pulumi-language-python-exec", "KeyboardInterrupt", False),
        ("pulumi-language-python-exec", "ValueError", True),
        ("service.py", "KeyboardInterrupt", True),
    ],
)
def test_only_an_interrupt_of_pulumis_own_process_loses_its_traceback(tmp_path, started_as, error, is_shown):
    hide = "from firstup._pulumi.interrupts import hide_interrupt_traceback as hide"
    (script := tmp_path / started_as).write_text(f"{hide}\nhide()\nraise {error}\n")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.returncode != 0, error in done.stderr) == (True, is_shown)
