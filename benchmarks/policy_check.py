"""Times `firstup check` against a Python process that only parses the same file.

Each figure is the least CPU time of several whole processes, taken in turn, with compiled bytecode cached.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table

OVER_PARSE, OVER_A_TENTH, ROUNDS = 4, 12, 5
CHECK = [str(Path(sys.executable).with_name("firstup")), "check"]
PARSE = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))"]
# The kinds of object in a namespace, in turn.
KINDS = ("apps/v1:Deployment", "core/v1:Service", "core/v1:ConfigMap", "core/v1:Secret", "core/v1:ServiceAccount")


def entry(token: str, name: str, inputs: dict[str, Any], after: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
    urn = f"urn:pulumi:prod::platform::{token}::{name}"
    return {
        "urn": urn,
        "type": token,
        "custom": True,
        "inputs": inputs,
        "dependencies": [r["urn"] for r in after],
        **more,
    }


def cluster(name: str, *, racy: bool) -> list[dict[str, Any]]:
    plane = entry("aws:eks/cluster:Cluster", name, {"name": name}, [])
    pool = entry("aws:eks/nodeGroup:NodeGroup", name, {"clusterName": name}, [plane])
    sources = {"kubeconfig": [plane["urn"]]}
    after = [plane] if racy else [plane, pool]
    return [
        plane,
        pool,
        entry("pulumi:providers:kubernetes", name, {"kubeconfig": "{}"}, after, propertyDependencies=sources),
    ]


def with_outputs(state: dict[str, Any]) -> dict[str, Any]:
    """What a deployed object has besides its inputs: a copy of them, the server's fields and a few stamps."""
    inputs, stamp = state["inputs"], "2026-01-01T00:00:00Z"
    fields: dict[str, Any] = {f"f:{key}": {f"f:{inner}": {} for inner in value} for key, value in inputs.items()}
    managed = [{"manager": "pulumi-kubernetes", "operation": "Apply", "time": stamp, "fieldsV1": fields}]
    metadata = inputs["metadata"] | {"uid": "0" * 36, "creationTimestamp": stamp, "managedFields": managed}
    outputs = inputs | {"__inputs": inputs, "metadata": metadata}
    return state | {"id": state["urn"][-12:], "outputs": outputs, "created": stamp, "modified": stamp}


def stack(size: int, *, outputs: bool = True, racy: bool = False, chain: bool = False) -> dict[str, Any]:
    """A cluster to each 1,000 resources, and a namespace to each 50."""
    states: list[dict[str, Any]] = []
    while len(states) < size:
        number = len(states)
        if number % 1000 == 0:
            states += cluster(f"cluster-{number}", racy=racy)
            provider = states[-1]["urn"] + "::id"
            continue
        name, labels = f"object-{number}", {"app": f"app-{number // 5}", "team": "platform"}
        if number % 50 == 3:
            state = namespace = entry("kubernetes:core/v1:Namespace", name, {"metadata": {"name": name}}, [])
        else:
            kind = KINDS[number % len(KINDS)]
            pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app:1"}]}}
            body = {"spec": {"replicas": 2, "template": pod}} if "Deployment" in kind else {"data": {"key": "value"}}
            metadata = {"name": name, "namespace": namespace["inputs"]["metadata"]["name"], "labels": labels}
            state = entry(f"kubernetes:{kind}", name, {"metadata": metadata, **body}, [namespace])
        state["dependencies"] += [states[-1]["urn"]] if chain else []
        state["provider"] = provider
        states.append(with_outputs(state) if outputs else state)
    return {"version": 3, "deployment": {"resources": states}}


def cpu_seconds(command: list[str], env: dict[str, str] | None = None) -> float:
    """Of a process and of all the children that it waited for."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    status = subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=False).returncode
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if status > 1:
        raise SystemExit(f"{command} ended with status {status}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    shapes = {
        "export": {},
        "export, each Deployment racing": {"racy": True},
        "export, one chain": {"chain": True},
        "inputs only": {"outputs": False},
        "inputs only, no indentation": {"outputs": False},
    }
    rows, missed = [], False
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        large, small = Path(folder, "large.json"), Path(folder, "small.json")
        for name, shape in shapes.items():
            indent = None if "no indentation" in name else 4
            large.write_text(json.dumps(stack(10_000, **shape), indent=indent))
            small.write_text(json.dumps(stack(1_000, **shape), indent=indent))
            commands = ([*PARSE, str(large)], [*CHECK, str(large)], [*CHECK, str(small)])
            rounds = [[cpu_seconds(command, env) for command in commands] for _ in range(ROUNDS)]
            parse, check, tenth = map(min, zip(*rounds, strict=True))
            size, times = f"{large.stat().st_size / 1e6:.0f} MB", (f"{parse:.2f} s", f"{check:.2f} s")
            rows.append((name, size, *times, f"{check / parse:.1f}", f"{check / tenth:.1f}"))
            missed |= check / parse > OVER_PARSE or check / tenth > OVER_A_TENTH
    print_table(("10,000 resources", "Size", "Parse", "Check", "Over parse", "Over 1,000"), rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
