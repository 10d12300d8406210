"""Makes a host's containerd fit for the kubelet, and keeps it current."""

from firstup._support.status import Waiting
from firstup.gates.base import GateRun
from firstup.kubeadm import config
from firstup.kubeadm.containerd import Containerd, wanted_version
from firstup.kubeadm.steps.remote import Data, Host, StepError, Steps


def prepare(gate: GateRun, host: Host, entry: str) -> Steps:
    """Before a host enters the cluster by `entry`, which is init or join."""
    settings = gate.condition["settings"]
    socket = config.registration(settings, entry).get("criSocket")
    if socket and not socket.endswith("/run/containerd/containerd.sock"):
        return
    if (found := _observe(host)).needs_our_config(settings):
        yield Waiting(f"configuring containerd on {host.name}")
        host.require("configuring containerd", "containerd_config")
        found = _observe(host)
    if refused := found.refusal(host.name):
        raise StepError(refused)
    _warn(gate, host, found)


def keep_current(gate: GateRun, host: Host, *, is_edited: bool) -> Steps:
    """On a drained host, before its new kubelet starts. `is_edited` says that `containerd_version` has changed too."""
    if (found := _observe(host)).is_due_for_upgrade(gate.condition["settings"]) or is_edited:
        yield from move(gate.condition["settings"], host)
        found = _observe(host)
    _warn(gate, host, found)


def move(settings: Data, host: Host) -> Steps:
    version = wanted_version(settings)
    yield Waiting(f"installing containerd {version} on {host.name}")
    host.require("installing containerd", "containerd", version)


def _observe(host: Host) -> Containerd:
    return Containerd.parse(host.script("containerd_state", timeout=60).output)


def _warn(gate: GateRun, host: Host, found: Containerd) -> None:
    for doubt in found.doubts(host.name, gate.condition["settings"]):
        gate.warn(doubt)
