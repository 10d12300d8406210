"""Where the time of one `pulumi up` of an EKS cluster goes, from the moments at which Pulumi prints its steps."""

import itertools
import re
import subprocess
import sys
import time
from pathlib import Path

NAMES = (
    "The preview",
    "Until the control plane starts",
    "The control plane",
    "Until the node group starts",
    "The node group",
    "Until CoreDNS starts",
    "CoreDNS",
    "Until Pulumi exits",
)
_STEPS = (r"aws:eks:Cluster \S+", r"aws:eks:NodeGroup \S+", r"aws:eks:Addon \S*coredns")
_BORDERS = (r"^Updating \(", *(rf"{step} (creat|updat){ending} " for step in _STEPS for ending in ("ing", "ed")))


def phases_of_up(folder: Path) -> list[float]:
    """The seconds of each of `NAMES`. They add up to the whole run, whatever the program's order."""
    start = time.perf_counter()
    command = ["pulumi", "up", "--yes", "--non-interactive"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as up:
        lines = [(time.perf_counter(), line) for line in up.stdout or ()]
    end = time.perf_counter()
    if up.returncode:
        sys.exit("".join(line for _, line in lines))
    borders = [next(moment for moment, line in lines if re.search(border, line)) for border in _BORDERS]
    return [later - earlier for earlier, later in itertools.pairwise([start, *borders, end])]
