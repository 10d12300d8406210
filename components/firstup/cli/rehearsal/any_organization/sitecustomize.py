"""Lets a Python program refer to a stack of any organization. The sandbox's backend knows only `organization`.

Python imports this file when it starts, since a rehearsal puts this folder on PYTHONPATH.
"""

import re
import sys
from typing import Any


def _patch() -> None:
    import pulumi

    original: Any = pulumi.StackReference.__init__

    def local(name: str) -> str:
        return re.sub("^[^/]*/", "organization/", name)

    def initialize(self: Any, name: str, stack_name: Any = None, opts: Any = None) -> None:
        original(self, name, pulumi.Output.from_input(name if stack_name is None else stack_name).apply(local), opts)

    pulumi.StackReference.__init__ = initialize  # type: ignore[method-assign]


if any(word.endswith("pulumi-language-python-exec") for word in sys.orig_argv):
    _patch()
