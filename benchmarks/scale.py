"""A first preview of 30 pools and 50 add-ons, against one of 3 and 5: time, peak memory and processes."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import in_sandbox, print_table, shipped_project

TARGET, ROUNDS = 10, 3
SIZES = ((3, 5), (30, 50))
_SAMPLE_SECONDS = 0.1


def measure() -> list[list[float]]:
    folder, results = shipped_project("eks"), []
    for pools, addons in SIZES:
        chart = {"chart": {"repository": "https://charts.example.com"}, "version": "1.0.0"}
        cluster = {
            "kind": "eks",
            "version": "1.36",
            "node_pools": {f"pool-{number}": {"size": 1} for number in range(pools)},
            "addons": {f"app-{n}": {**chart, "ready": [{"deployment": f"app-{n}"}]} for n in range(addons)},
        }
        (folder / "Pulumi.eks.yaml").write_text(json.dumps({"config": {"firstup:cluster": cluster}}))
        seconds, memory, processes = zip(*(_preview(folder) for _ in range(ROUNDS)), strict=True)
        results.append([min(seconds), max(memory), max(processes)])
    return results


def _preview(folder: Path) -> tuple[float, int, int]:
    start, memory, processes = time.perf_counter(), 0, 0
    with subprocess.Popen(["pulumi", "preview"], cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True) as run:
        while run.poll() is None:
            sizes = _resident_sizes(run.pid)
            memory, processes = max(memory, sum(sizes)), max(processes, len(sizes))
            time.sleep(_SAMPLE_SECONDS)
    if run.returncode:
        sys.exit("The preview failed.")
    return time.perf_counter() - start, memory, processes


def _resident_sizes(session: int) -> list[int]:
    """In kilobytes, for the engine and all that it started."""
    sizes = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            size = re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())
            if size and os.getsid(int(process.name)) == session:
                sizes.append(int(size[1]))
    return sizes


def main() -> int:
    small, large = in_sandbox(measure, speed=60)
    rows = [
        (f"{pools} pools, {addons} add-ons", f"{seconds:.1f} s", f"{memory / 1000:.0f} MB", processes)
        for (pools, addons), (seconds, memory, processes) in zip(SIZES, (small, large), strict=True)
    ]
    ratios = [more / less for more, less in zip(large, small, strict=True)]
    print_table(("Cluster", "Preview", "Peak memory", "Processes"), [*rows, ("Ratio", *(f"{r:.1f}" for r in ratios))])
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
