"""A first preview of an add-on with 400 objects, against one with 40: time and edges."""

import json
import sys
from typing import Any

from benchmarks.harness import in_sandbox, print_table, pulumi, seconds_of, shipped_project

TARGET, ROUNDS = 10, 3
SIZES = (40, 400)


def _objects(count: int) -> list[dict[str, Any]]:
    """As many of each wave, and as many workloads."""
    pod = {"template": {"spec": {"containers": [{"name": "app", "image": "app:1"}]}}}
    kinds: list[dict[str, Any]] = [
        {"apiVersion": "v1", "kind": "ServiceAccount"},
        {"apiVersion": "v1", "kind": "ConfigMap"},
        {"apiVersion": "apps/v1", "kind": "Deployment", "spec": pod},
        {"apiVersion": "example.com/v1", "kind": "Monitor"},
    ]
    return [{**kind, "metadata": {"name": f"n{number}"}} for kind in kinds for number in range(count // len(kinds))]


def measure() -> list[tuple[float, int]]:
    folder, results = shipped_project("eks"), []
    addons = {"app": {"manifests": ["objects.yaml"]}}
    cluster = {"kind": "eks", "version": "1.36", "node_pools": {"system": {}}, "addons": addons}
    (folder / "Pulumi.eks.yaml").write_text(json.dumps({"config": {"firstup:cluster": cluster}}))
    for size in SIZES:
        (folder / "objects.yaml").write_text("\n---\n".join(map(json.dumps, _objects(size))))
        seconds = min(seconds_of(lambda: pulumi(folder, "preview")) for _ in range(ROUNDS))
        steps = json.loads(pulumi(folder, "preview", "--json"))["steps"]
        results.append((seconds, sum(len(step["newState"].get("dependencies", ())) for step in steps)))
    return results


def main() -> int:
    small, large = in_sandbox(measure, speed=60)
    rows = [(size, f"{seconds:.1f} s", edges) for size, (seconds, edges) in zip(SIZES, (small, large), strict=True)]
    ratios = [more / less for more, less in zip(large, small, strict=True)]
    print_table(("Objects", "Preview", "Edges"), [*rows, ("Ratio", *(f"{ratio:.1f}" for ratio in ratios))])
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
