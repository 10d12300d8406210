"""The kubelets of one cluster. No container runs: they report what a real node would, and when."""

import contextlib
import datetime
import ipaddress
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from firstup_sandbox.core import delays
from firstup_sandbox.core.clock import POLL_SECONDS
from firstup_sandbox.core.world import World
from firstup_sandbox.kube.argo_cd import reconcile_applications
from firstup_sandbox.kube.backlog import backlog
from firstup_sandbox.kube.ca_bundles import reconcile_ca_bundles
from firstup_sandbox.kube.cert_manager import reconcile_issuers
from firstup_sandbox.kube.client import STRATEGIC_PATCH, KubeClient, KubeError, Object
from firstup_sandbox.kube.containers import Containers
from firstup_sandbox.kube.mirror import Mirror
from firstup_sandbox.kube.status import daemon_sets_of, is_ready, is_terminating

Action = Callable[[], object]
CNI_DAEMON_SETS = {"aws-node", "calico-node", "cilium", "kube-flannel-ds"}
_NOT_READY = "node.kubernetes.io/not-ready"
_NO_CNI = (
    "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady cni plugin not initialized"
)
_NODE_CAPACITY = {"cpu": "4", "memory": "16Gi", "pods": "110", "ephemeral-storage": "80Gi"}
_FIRST_POD_ADDRESS = ipaddress.ip_address("100.64.0.1")
# Work that is not done after this much real time is stuck for a reason of its own, and the clock moves on.
_MAX_HOLD_SECONDS = 20
_FIRST_BACK_OFF, _MAX_BACK_OFF = 10, 300


@dataclass(frozen=True)
class Machine:
    name: str
    address: str
    kubelet_version: str
    provider_id: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    taints: list[Object] = field(default_factory=list)
    has_own_network: bool = False
    """It needs neither a CNI nor kube-proxy pod."""
    runs_daemon_sets: bool = True


class Kubelets:
    def __init__(self, world: World, client: KubeClient, cluster: str) -> None:
        self._world = world
        self._client = client
        self._cluster = cluster
        self._stopped = threading.Event()
        self._machines: dict[str, Machine] = {}
        self._gone: set[str] = set()
        self._starts: dict[str, float] = {}
        self._containers = Containers(client, world.clock.now)
        self._pod_addresses = (str(_FIRST_POD_ADDRESS + number) for number in itertools.count())
        self._backlog_since: dict[str, float] = {}
        self.controllers: list[Callable[[], Iterator[Action]]] = []
        """Simulated controllers. Each is asked in every round for what it has to do, which takes no cloud time."""
        self.mirror = Mirror(world, client, self._stopped)
        world.background(self._run)

    def stop(self) -> None:
        self._stopped.set()

    def join(self, machine: Machine) -> None:
        labels = {"kubernetes.io/hostname": machine.name, "kubernetes.io/os": "linux", **machine.labels}
        node = {
            "metadata": {"name": machine.name, "labels": labels},
            "spec": {"providerID": machine.provider_id, "taints": machine.taints},
            "status": {
                "capacity": _NODE_CAPACITY,
                "allocatable": _NODE_CAPACITY,
                "addresses": [{"type": "InternalIP", "address": machine.address}],
                "nodeInfo": {"kubeletVersion": machine.kubelet_version, "operatingSystem": "linux"},
                "conditions": [_condition("Ready", False, reason="KubeletNotReady", message=_NO_CNI)],
            },
        }
        self._client.request("POST", "/api/v1/nodes", node)
        self._machines[machine.name] = machine
        self._world.journal.record(f"node/{self._cluster}/{machine.name}", "registered")

    def leave(self, name: str) -> None:
        self._machines.pop(name, None)
        self._gone.add(name)
        self._client.delete(f"/api/v1/nodes/{name}")
        self._world.journal.record(f"node/{self._cluster}/{name}", "removed")

    def is_ready(self, name: str) -> bool:
        node = self.mirror.get("Node", name)
        return node is not None and is_ready(node)

    def _run(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            with self._world.clock.working():
                while self._run_actions() | self._controllers_are_busy() and not self._stopped.wait(POLL_SECONDS):
                    pass

    def _run_actions(self) -> bool:
        done = False
        for action in list(self._reconcile()):
            with contextlib.suppress(KubeError):  # The object has changed or gone; the next round sees it.
                action()
                done = True
        return done

    def _controllers_are_busy(self) -> bool:
        now = time.monotonic()
        self._backlog_since = {key: self._backlog_since.get(key, now) for key in backlog(self.mirror)}
        return any(now - since < _MAX_HOLD_SECONDS for since in self._backlog_since.values())

    def _reconcile(self) -> Iterator[Action]:
        yield from reconcile_issuers(self._client, self.mirror)
        yield from reconcile_applications(self._client, self.mirror)
        yield from reconcile_ca_bundles(self._client, self.mirror)
        for controller in list(self.controllers):
            yield from controller()
        pods = self.mirror.all("Pod")
        for pod in pods:
            if pod["spec"].get("nodeName") in self._gone and pod["metadata"].get("deletionGracePeriodSeconds") != 0:
                yield partial(self._client.delete, _pod_path(pod), gracePeriodSeconds=0)
        for machine in list(self._machines.values()):
            if (node := self.mirror.get("Node", machine.name)) is None:
                continue
            local = [pod for pod in pods if pod["spec"].get("nodeName") == machine.name]
            daemons = {name for pod in filter(is_ready, local) for name in daemon_sets_of(pod)}
            if not is_ready(node) and (machine.has_own_network or daemons & CNI_DAEMON_SETS):
                yield partial(self._turn_ready, node)
            has_services = machine.has_own_network or bool(daemons & {"kube-proxy", "cilium"})
            for pod in local:
                if is_terminating(pod):
                    if pod["metadata"].get("deletionGracePeriodSeconds"):
                        yield partial(self._client.delete, _pod_path(pod), gracePeriodSeconds=0)
                elif daemon_sets_of(pod) and not machine.runs_daemon_sets:
                    continue
                elif (is_ready(node) or pod["spec"].get("hostNetwork")) and self._has_started(pod):
                    # CoreDNS reaches the API through a Service, so it runs unready until something routes those.
                    ready = has_services or pod["metadata"].get("labels", {}).get("k8s-app") != "kube-dns"
                    phase = pod["status"]["phase"]
                    if phase == "Pending" or (phase == "Running" and ready and not is_ready(pod)):
                        yield partial(self._run_pod, pod, machine, ready)

    def _has_started(self, pod: Object) -> bool:
        uid, now = pod["metadata"]["uid"], self._world.clock.now()
        if uid not in self._starts:
            app = pod["spec"]["containers"][0]["name"]
            self._starts[uid] = now + self._world.draw(delays.POD_START, f"pod/{self._cluster}/{app}")
        return now >= self._starts[uid]

    def _turn_ready(self, node: Object) -> None:
        name, version = node["metadata"]["name"], node["metadata"]["resourceVersion"]
        taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != _NOT_READY]
        lift = {"metadata": {"resourceVersion": version}, "spec": {"taints": taints}}
        self._client.patch(f"/api/v1/nodes/{name}", lift)
        ready = _condition("Ready", True, reason="KubeletReady", message="kubelet is posting ready status")
        self._client.patch(f"/api/v1/nodes/{name}/status", {"status": {"conditions": [ready]}})
        self._world.journal.record(f"node/{self._cluster}/{name}", "Ready")

    def _run_pod(self, pod: Object, machine: Machine, ready: bool) -> None:
        spec, now = pod["spec"], _now()
        code, policy = self._containers.exit_code(pod), spec.get("restartPolicy")
        restarts = max((each["restartCount"] for each in pod["status"].get("containerStatuses", [])), default=0)
        state: Object = {"running": {"startedAt": now}}
        phase = "Running"
        if code == 0 and policy != "Always":
            phase, state = "Succeeded", _terminated(0)
        elif code and policy == "Never":
            phase, state = "Failed", _terminated(code)
        elif code != 0:
            wait = min(_FIRST_BACK_OFF * 2**restarts, _MAX_BACK_OFF) if code else _FIRST_BACK_OFF
            self._starts[pod["metadata"]["uid"]] = self._world.clock.now() + wait
            if code:
                state, restarts = {"waiting": {"reason": "CrashLoopBackOff"}}, restarts + 1
        ready = ready and code == 0 and phase == "Running"

        def statuses(key: str, state: Object, restarts: int) -> list[Object]:
            common = {"imageID": "", "ready": ready, "restartCount": restarts, "state": state}
            return [{"name": each["name"], "image": each["image"], **common} for each in spec.get(key, [])]

        address = machine.address if spec.get("hostNetwork") else next(self._pod_addresses)
        status = {
            "phase": phase,
            "startTime": pod["status"].get("startTime", now),
            "hostIP": machine.address,
            "podIP": pod["status"].get("podIP", address),
            "conditions": [
                _condition("Initialized", True),
                *(_condition(kind, ready) for kind in ("ContainersReady", "Ready")),
            ],
            "initContainerStatuses": statuses("initContainers", _terminated(0), 0),
            "containerStatuses": statuses("containers", state, restarts),
        }
        self._client.request("PATCH", f"{_pod_path(pod)}/status", {"status": status}, STRATEGIC_PATCH)


def _pod_path(pod: Object) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def _terminated(code: int) -> Object:
    reason = "Error" if code else "Completed"
    return {"terminated": {"exitCode": code, "reason": reason, "startedAt": _now(), "finishedAt": _now()}}


def _condition(kind: str, holds: bool, **more: str) -> Object:
    return {"type": kind, "status": str(holds), "lastTransitionTime": _now(), **more}


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
