"""How soon a gate ends once its condition holds, how often it calls a cloud meanwhile, and how soon Ctrl-C ends it.

Except for Ctrl-C, the gates' own checks and loop run without the engine.
"""

import contextlib
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3
from scaleway import Client
from scaleway.k8s.v1 import K8SV1API
from scaleway.vpc.v2 import VpcV2API

from benchmarks import dns_latency
from benchmarks.harness import in_sandbox, print_table, pulumi, seconds_of, shipped_project, times_of, wait_like_a_gate
from firstup.gates.connection import client_for
from firstup.gates.loop import Clock

GATES = 40
LAG_TARGETS = {"Kubernetes": 0.1, "Cloud API": 2, "DNS": 2}
WAITS, CTRL_C_SECONDS = (10, 600), 2
_WAITING_PROGRAM = """
import firstup
for number in range(20):
    firstup.CrdGate(f"g{number}", crd="nothings.example.com", kubeconfig=open("../kubeconfig").read())
"""


def on_kubernetes() -> tuple[list[float], float]:
    folder = shipped_project("kapsule")
    pulumi(folder, "up", "--yes", "--skip-preview")
    Path("kubeconfig").write_text(pulumi(folder, "stack", "output", "kubeconfig", "--show-secrets"))
    access = {"kubeconfig": "kubeconfig"}

    def lag(number: int) -> float:
        name, ready = f"n{number}", {"type": "Ready", "status": "True"}
        wanted = {"apiVersion": "v1", "kind": "Namespace", "name": name, **ready}
        ended = threads.submit(wait_like_a_gate, "condition", wanted, access)
        time.sleep(random.Random(number).uniform(5, 15))  # The condition comes true at a moment of its own.
        with closing(client_for(access)) as client:
            item = client.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
            start = time.monotonic()
            client.send("PUT", f"/api/v1/namespaces/{name}/status", {**item, "status": {"conditions": [ready]}})
        return ended.result() - start

    with ThreadPoolExecutor(2 * GATES) as threads:
        return list(threads.map(lag, range(GATES))), _ctrl_c()


def _ctrl_c() -> float:
    folder = Path("waiting")
    folder.mkdir()
    (folder / "Pulumi.yaml").write_text("name: waiting\nruntime: python\n")
    (folder / "__main__.py").write_text(_WAITING_PROGRAM)
    pulumi(folder, "stack", "init", "dev")
    command = ["pulumi", "up", "--yes", "--skip-preview", "--parallel=64"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, start_new_session=True) as up:
        waiting = set()
        for line in up.stdout or ():
            waiting |= {line.split()[2]} if "waiting:" in line else set()
            if len(waiting) == 20:
                break
        os.killpg(up.pid, signal.SIGINT)
        return seconds_of(up.communicate)


def on_a_cloud_api() -> list[float]:
    with ThreadPoolExecutor(GATES + 1) as threads:
        active = threads.submit(times_of, "active", GATES)
        _, subnet = _network()
        ended = {
            f"elb/b{n}": threads.submit(
                wait_like_a_gate, "load-balancer", {"arn": _balancer(f"b{n}", subnet)}, {"aws": {}}
            )
            for n in range(GATES)
        }
        return [end.result() - active.result()[subject] for subject, end in ended.items()]


def _network() -> tuple[str, str]:
    ec2 = boto3.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    return vpc, ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]


def _balancer(name: str, subnet: str) -> str:
    made = boto3.client("elbv2").create_load_balancer(
        Name=name, Type="network", Subnets=[subnet], Tags=[{"Key": "elbv2.k8s.aws/cluster", "Value": "shop"}]
    )
    return made["LoadBalancers"][0]["LoadBalancerArn"]


@dataclass
class _Hurried(Clock):
    """Pauses pass at once, so that a long wait can be counted while the cloud stands nearly still."""

    elapsed: float = 0

    def now(self) -> float:
        return self.elapsed

    def pause(self, seconds: float) -> None:
        self.elapsed += seconds


def calls_per_second() -> dict[str, list[float]]:
    vpc, subnet = _network()
    scaleway = Client.from_config_file_and_env()
    network = VpcV2API(scaleway).create_private_network(default_route_propagation_enabled=False)
    kapsule = K8SV1API(scaleway)
    cluster = kapsule.create_cluster(
        name="shop", type_="kapsule", description="", version="1.34.3", cni="cilium", private_network_id=network.id
    )
    times_of("pool_required", 1)
    pool = kapsule.create_pool(
        cluster_id=cluster.id,
        node_type="DEV1-M",
        size=1,
        autoscaling=False,
        autohealing=False,
        public_ip_disabled=False,
    )
    gates: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "load-balancer": ({"arn": _balancer("api", subnet)}, {"aws": {}}),
        "kapsule-pool": ({"pool": f"fr-par/{pool.id}"}, {"kapsule": {"identity": {}}}),
        "teardown": (
            {"askCluster": False, "deleteOutsideObjects": False},
            {"eks": {"owner": {}, "cluster": "shop", "vpc": vpc}},
        ),
    }
    count = _count_cloud_calls()

    def rate(kind: str, seconds: int) -> float:
        before = count()
        with contextlib.suppress(TimeoutError):
            wait_like_a_gate(kind, *gates[kind], timeout=seconds, clock=_Hurried())
            sys.exit(f"The {kind} gate did not wait.")
        return (count() - before) / seconds

    return {kind: [rate(kind, seconds) for seconds in WAITS] for kind in gates}


def _count_cloud_calls() -> Callable[[], int]:
    """The simulated clouds close each connection after one call."""
    ports, calls = {urlsplit(os.environ[name]).port for name in ("AWS_ENDPOINT_URL", "SCW_API_URL")}, []
    sys.addaudithook(
        lambda event, given: calls.append(1) if event == "socket.connect" and given[1][1] in ports else None
    )
    return lambda: len(calls)


def main() -> int:
    kubernetes, ctrl_c = in_sandbox(on_kubernetes, speed=120)
    lags = {
        "Kubernetes": kubernetes,
        "Cloud API": in_sandbox(on_a_cloud_api, speed=5, seed=1),
        "DNS": in_sandbox(dns_latency.lags, "name gate", GATES, speed=5, seed=1)[0],
    }
    p95 = {source: statistics.quantiles(seconds, n=20)[-1] for source, seconds in lags.items()}
    rows = [(source, f"{statistics.median(lags[source]):.2f} s", f"{p95[source]:.2f} s") for source in lags]
    print_table(("Condition in", "Median lag", "95th percentile"), rows)
    rates = in_sandbox(calls_per_second, speed=1)
    heading = ("Gate", *(f"Calls a second over {seconds} s" for seconds in WAITS))
    print_table(heading, [(kind, *(f"{rate:.2f}" for rate in both)) for kind, both in rates.items()])
    print(f"From Ctrl-C to the engine's exit, with 20 gates waiting: {ctrl_c:.2f} s")
    is_prompt = all(p95[source] <= most for source, most in LAG_TARGETS.items()) and ctrl_c <= CTRL_C_SECONDS
    return int(not (is_prompt and all(1 >= short > long for short, long in rates.values())))


if __name__ == "__main__":
    sys.exit(main())
