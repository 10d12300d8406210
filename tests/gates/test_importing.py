"""Gates that start together load their SDKs in different threads."""

import ast
import subprocess
import sys

from tests.support.sandbox import REPOSITORY

# Stops the first thread where Python has run a module, but has not yet made it an attribute of its package.
TWO_GATES = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor

from firstup._support.clouds import cloud_part
from firstup.gates.base import GateRun
from firstup.gates.kinds import kind_named

half_loaded, overtaken = threading.Event(), threading.Event()

def stop_half_way(frame, event, _):
    has_run = (event, frame.f_code.co_name) == ("return", "_load_unlocked")
    if has_run and frame.f_locals["spec"].name == "botocore.exceptions":
        half_loaded.set()
        overtaken.wait(1)

def first():
    gate = kind_named("imports").load(GateRun({}, {}))
    sys.setprofile(stop_half_way)
    return gate.run()

with ThreadPoolExecutor() as threads:
    running = threads.submit(first)
    assert half_loaded.wait(60), "Python imports in another way now"
    try:
        cloud_part("eks")
    finally:
        overtaken.set()
    running.result()
"""


def test_a_gate_never_gets_a_module_that_another_is_still_loading():
    done = subprocess.run([sys.executable, "-c", TWO_GATES], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def imports_under(tree, is_wanted):
    nodes = (inner for node in ast.walk(tree) if is_wanted(node) for inner in ast.walk(node))
    return {node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}


def test_every_late_import_of_the_library_waits_its_turn():
    library, unguarded = REPOSITORY / "components/firstup", []
    for file in sorted(set(library.glob("*/**/*.py")) - set(library.glob("cli/**/*.py"))):
        tree = ast.parse(file.read_bytes())
        late = imports_under(tree, lambda node: isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        guarded = imports_under(
            tree, lambda node: isinstance(node, ast.With) and "importing()" in ast.unparse(node.items)
        )
        unguarded += [f"{file.relative_to(library)}:{node.lineno}" for node in late - guarded]
    assert unguarded == []
