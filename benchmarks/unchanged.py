"""An `up` with nothing to do: the shipped `eks` stack against a plain program with the same cloud resources."""

import json
import os
import sys
from collections import Counter
from pathlib import Path

from benchmarks.harness import in_sandbox, plain_project, print_table, pulumi, seconds_of, shipped_project

TARGET, ROUNDS = 1.3, 7
_UP = ("up", "--yes", "--skip-preview")
# gRPC's own connections to the engine are made outside Python, so whatever this sees is a probe.
_NOTE_CONNECTIONS = """
import os, sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto") and "pulumi.dynamic" in sys.orig_argv:
        with open(os.environ["PROBES"], "a") as file:
            file.write("x")

sys.addaudithook(note)
"""


def measure() -> tuple[float, float, float, int, int]:
    ours, plain = shipped_project("eks"), plain_project(shipped=True)
    first = _probes_of(ours)
    floor = plain_project("floor", shipped=True, floor=True)
    pulumi(plain, *_UP)
    pulumi(floor, *_UP)
    if _cloud_types(ours) != _cloud_types(plain):
        sys.exit(f"The programs differ: {_cloud_types(ours)} and {_cloud_types(plain)}")
    rounds = [[_unchanged(folder) for folder in (ours, plain, floor)] for _ in range(ROUNDS)]
    with_firstup, without, least = map(min, zip(*rounds, strict=True))
    return with_firstup, without, least, first, _probes_of(ours)


def _unchanged(folder: Path) -> float:
    return seconds_of(lambda: pulumi(folder, *_UP, "--expect-no-changes"))


def _probes_of(folder: Path) -> int:
    hooks, probes = Path("hooks").absolute(), Path("probes").absolute()
    hooks.mkdir(exist_ok=True)
    (hooks / "sitecustomize.py").write_text(_NOTE_CONNECTIONS)
    probes.write_text("")
    os.environ |= {"PYTHONPATH": str(hooks), "PROBES": str(probes)}
    pulumi(folder, *_UP)
    del os.environ["PYTHONPATH"]
    return len(probes.read_text())


def _cloud_types(folder: Path) -> Counter[str]:
    resources = json.loads(pulumi(folder, "stack", "export"))["deployment"]["resources"]
    return Counter(one["type"] for one in resources if one["type"].startswith("aws:"))


def main() -> int:
    ours, plain, floor, first, probes = in_sandbox(measure, speed=120)
    heading = ("firstup", "Plain", "Ratio", "With one idle gate", "Connections from gates", "The same in a first `up`")
    print_table(
        heading, [(f"{ours:.2f} s", f"{plain:.2f} s", f"{ours / plain:.2f}", f"{floor / plain:.2f}", probes, first)]
    )
    return int(ours / plain > TARGET or probes > 0)


if __name__ == "__main__":
    sys.exit(main())
