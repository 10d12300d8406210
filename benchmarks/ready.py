"""Time to a ready cluster: firstup against the cloud's own floor, and against two common work-arounds."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import in_sandbox, journal, plain_project, print_table, pulumi, seconds_of, shipped_project
from firstup_sandbox.core import delays

# The longest chains that no correct order can avoid. The CNI precedes the pool, or `--parallel 1` would deadlock.
FLOORS = {
    "eks": (delays.CLUSTER_CREATE, delays.ADDON_INSTALL, delays.NODE_BOOT, delays.POD_START, delays.ADDON_INSTALL),
    "kapsule": (
        delays.KAPSULE_CREATE,
        delays.KAPSULE_WAKE,
        delays.KAPSULE_NODE_BOOT,
        delays.POD_START,
        delays.KAPSULE_NODES_LISTED,
    ),
}
EKS_OVER_FLOOR, KAPSULE_SECONDS_OVER_FLOOR, SLEEP_SECONDS = 1.10, 15, 30
_SECOND_PASS = re.compile(r":NodeGroup::|:Addon::(?!vpc-cni|kube-proxy)")


def with_firstup(up: list[str], stack: str) -> float:
    folder = _warm(shipped_project(stack))
    seconds = seconds_of(lambda: pulumi(folder, *up))
    Path("kubeconfig").write_text(pulumi(folder, "stack", "output", "kubeconfig", "--show-secrets"))
    _require_ready()
    return seconds


def with_a_sleep(up: list[str], speed: float) -> float:
    folder = _warm(plain_project(pause=SLEEP_SECONDS / speed))
    return _ready_after(seconds_of(lambda: pulumi(folder, *up)))


def in_two_passes(up: list[str]) -> float:
    folder = _warm(plain_project())
    steps = json.loads(pulumi(folder, "preview", "--json"))["steps"]
    targets = [f"--target={step['urn']}" for step in steps if not _SECOND_PASS.search(step["urn"])]
    return _ready_after(seconds_of(lambda: (pulumi(folder, *up, *targets), pulumi(folder, *up))))


def _warm(folder: Path) -> Path:
    """The simulator loads its libraries on first use, which a real cloud would not charge for."""
    pulumi(folder, "preview")
    for call in ("iam list-roles", "ec2 describe-vpcs", "logs describe-log-groups"):
        subprocess.run(["aws", *call.split()], check=True, capture_output=True)
    return folder


def _ready_after(seconds: float) -> float:
    command = ["aws", "eks", "update-kubeconfig", "--name=shop-plain", "--kubeconfig=kubeconfig"]
    subprocess.run(command, check=True, capture_output=True)
    _require_ready()
    return seconds


def _require_ready() -> None:
    """Every form has the same finish line: all nodes and pods Ready, with no hazard on the way."""
    command = ["kubectl", "--kubeconfig=kubeconfig", "get", "nodes,pods", "--all-namespaces", "--output=json"]
    items = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["items"]
    ready = {"type": "Ready", "status": "True"}.items()
    late = [
        one["metadata"]["name"] for one in items if not any(ready <= c.items() for c in one["status"]["conditions"])
    ]
    if late or not items or any("hazard" in entry for entry in journal()):
        sys.exit(f"The cluster was not cleanly ready when `up` ended. Late: {late}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=float, default=5)
    parser.add_argument("--skip-preview", action="store_true")
    given = parser.parse_args()
    speed, up = given.speed, ["up", "--yes", *["--skip-preview"] * given.skip_preview]
    floor = {stack: sum(delay.typical for delay in chain) / speed for stack, chain in FLOORS.items()}
    eks, kapsule = (in_sandbox(with_firstup, up, stack, speed=speed) for stack in FLOORS)
    asleep, twice = in_sandbox(with_a_sleep, up, speed, speed=speed), in_sandbox(in_two_passes, up, speed=speed)
    runs = [
        ("eks", "firstup", eks),
        ("eks", "plain, with a sleep", asleep),
        ("eks", "plain, in two passes", twice),
        ("kapsule", "firstup", kapsule),
    ]
    print_table(
        ("Cluster", "Program", "Floor", "Ready after", "Over the floor"),
        [
            (
                stack,
                form,
                f"{floor[stack]:.0f} s",
                f"{took:.1f} s",
                f"{took / floor[stack]:.3f}, +{took - floor[stack]:.1f} s",
            )
            for stack, form, took in runs
        ],
    )
    is_near = eks <= floor["eks"] * EKS_OVER_FLOOR and kapsule <= floor["kapsule"] + KAPSULE_SECONDS_OVER_FLOOR
    return int(not (is_near and eks < min(asleep, twice)))


if __name__ == "__main__":
    sys.exit(main())
