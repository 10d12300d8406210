"""Create, upgrade and destroy of an EKS cluster: firstup against plain programs with its peers' order and defaults.

The runs mostly wait for the cloud, so they share the machine, each beside a simulated cloud of its own.
"""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml

from benchmarks import phases
from benchmarks.harness import in_sandbox, journal, plain_project, print_table, pulumi, seconds_of, shipped_project
from firstup_sandbox.core import delays
from firstup_sandbox.plugins.polling import AWS

OURS, NEW_GROUP, MODULE, PULUMI_EKS = "firstup", "firstup, by a new group", "terraform-aws-eks", "pulumi-eks"
# The longest chain that no correct order can avoid. Each of its three resources is noticed at the provider's next look.
_UNAVOIDABLE = {
    "The control plane": [delays.CLUSTER_CREATE],
    "The node group": [delays.NODE_BOOT, delays.POD_START],
    "CoreDNS": [delays.ADDON_INSTALL],
}
FLOOR = [AWS.noticed_after(sum(delay.typical for delay in _UNAVOIDABLE.get(name, ()))) for name in phases.NAMES]
_UPGRADE_SPEED, _UPGRADE_NODES = 2, 20
_MODULE_PAUSE = 30
_STAGGER_SECONDS = 25  # So that no two runs start their programs or API servers together.


def create_and_destroy(program: str) -> dict[str, list[float]]:
    folder = _project(program, size=2, speed=1)
    # The simulator loads its libraries on first use, which a real cloud would not charge for.
    pulumi(folder, "preview")
    for call in ("iam list-roles", "ec2 describe-vpcs", "logs describe-log-groups"):
        subprocess.run(["aws", *call.split()], check=True, capture_output=True)
    took = {"create": phases.phases_of_up(folder)}
    _require_ready(program, "1.35")
    if program != PULUMI_EKS:
        took["destroy"] = [seconds_of(lambda: pulumi(folder, "destroy", "--yes"))]
    return took


def upgrade(program: str) -> dict[str, list[float]]:
    folder = _project(program, size=_UPGRADE_NODES, speed=_UPGRADE_SPEED)
    pulumi(folder, "up", "--yes", "--skip-preview")
    key = "version" if program == MODULE else "firstup:cluster.version"
    pulumi(folder, "config", "set", "--path", key, "1.36")
    parts = phases.phases_of_up(folder)
    _require_ready(program, "1.36")
    return {"upgrade": [seconds * _UPGRADE_SPEED for seconds in parts]}


def _project(program: str, *, size: int, speed: float) -> Path:
    if program in (MODULE, PULUMI_EKS):
        pause = _MODULE_PAUSE / speed if program == MODULE else 0
        return plain_project(order=program, version="1.35", size=size, pause=pause)
    folder = shipped_project("eks")
    settings = yaml.safe_load((file := folder / "Pulumi.eks.yaml").read_text())
    pool = {"size": size, **({"upgrade": "new-group"} if program == NEW_GROUP else {})}
    settings["config"]["firstup:cluster"] |= {"version": "1.35", "node_pools": {"system": pool}, "addons": {}}
    file.write_text(yaml.safe_dump(settings))
    return folder


def _require_ready(program: str, version: str) -> None:
    """Every program has the same finish line: all nodes on that version, and all nodes and pods Ready."""
    cluster = "shop-plain" if program in (MODULE, PULUMI_EKS) else "shop-eks"
    login = ["aws", "eks", "update-kubeconfig", f"--name={cluster}", "--kubeconfig=kubeconfig"]
    subprocess.run(login, check=True, capture_output=True)
    command = ["kubectl", "--kubeconfig=kubeconfig", "get", "nodes,pods", "--all-namespaces", "--output=json"]
    items = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["items"]
    late = [one["metadata"]["name"] for one in items if not _is_done(one, version)]
    hazards = [entry["hazard"] for entry in journal() if "hazard" in entry and program != PULUMI_EKS]
    if late or hazards or not items:
        sys.exit(f"{program} was not cleanly ready when `up` ended. Late: {late}. Hazards: {hazards}.")


def _is_done(item: dict[str, Any], version: str) -> bool:
    status = item["status"]
    is_ready = any((one["type"], one["status"]) == ("Ready", "True") for one in status.get("conditions", ()))
    return is_ready and (item["kind"] != "Node" or status["nodeInfo"]["kubeletVersion"].startswith(f"v{version}."))


def main() -> int:
    runs = [(create_and_destroy, program, 1) for program in (PULUMI_EKS, MODULE, OURS)]
    runs += [(upgrade, program, _UPGRADE_SPEED) for program in (MODULE, OURS, NEW_GROUP)]
    with ThreadPoolExecutor(len(runs)) as threads:
        started = []
        for function, program, speed in runs:
            started.append((program, threads.submit(in_sandbox, function, program, speed=speed)))
            time.sleep(_STAGGER_SECONDS)
        parts = {(step, program): seconds for program, run in started for step, seconds in run.result().items()}
    parts["create", "the floor"] = FLOOR
    took = {run: sum(seconds) for run, seconds in parts.items()}
    targets = [
        ("create", OURS, PULUMI_EKS, 0.55),
        ("create", OURS, MODULE, 0.97),
        ("create", OURS, "the floor", 1.02),
        ("upgrade", NEW_GROUP, MODULE, 0.6),
        ("upgrade", OURS, MODULE, 1.0),
        ("destroy", OURS, MODULE, 0.8),
    ]
    rows, is_missed = [], False
    for step, ours, other, target in targets:
        ratio = took[step, ours] / took[step, other]
        rows.append(
            (step, ours, f"{took[step, ours]:.0f} s", other, f"{took[step, other]:.0f} s", f"{ratio:.3f}", target)
        )
        is_missed |= ratio > target
    print_table(("Step", "Program", "Time", "Against", "Time", "Ratio", "Target"), rows)
    close = [
        ("create", "the floor"),
        *((step, program) for step in ("create", "upgrade") for program in (OURS, MODULE)),
    ]
    print_table(
        ("Phase", *(f"{step}: {program}" for step, program in close)),
        [(name, *(f"{parts[run][index]:.1f} s" for run in close)) for index, name in enumerate(phases.NAMES)],
    )
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
