"""Brings changed `patches`, `image_repository` and `containerd_version` to a running node."""

from collections.abc import Collection

from firstup._support.status import Failed, Waiting
from firstup.gates.base import GateRun
from firstup.kubeadm import config
from firstup.kubeadm.steps import kubelet, members, runtime
from firstup.kubeadm.steps.host_state import HostState
from firstup.kubeadm.steps.remote import Data, Host, StepError, Steps, redacted
from firstup.kubeadm.steps.upgrade import SEE_LOG, run_kubeadm

_FROM_STDIN = "--config=/dev/stdin"


def stale_parts(gate: GateRun, state: HostState) -> list[str]:
    """Release 0.1.0 noted no digests on a host, so the settings that its gate last had stand in for them."""
    has = state.applied or _digests(_as_first_release(gate), state)
    return [part for part, digest in _digests(gate.condition, state).items() if has.get(part, digest) != digest]


def note_applied(gate: GateRun, host: Host, state: HostState, *, but: Collection[str] = ()) -> None:
    """Parts that are about to change match no settings, so an edit that fails half-way can be undone."""
    digests = _digests(gate.condition, state) | dict.fromkeys(but, "changing")
    host.note("applied", config.as_line(digests))


def publish(settings: Data, node: Data, controller: Host) -> None:
    """Into the cluster's own record, from which kubeadm joins and upgrades nodes."""
    own = config.init_config(settings, {**node, "name": controller.name, "address": controller.address})
    _kubeadm(controller, own, "config", "validate")  # Its other commands only warn of a misspelt key.
    controller.run("kubeadm", "init", "phase", "upload-config", "all", _FROM_STDIN, stdin=own)


def reconfigure(gate: GateRun, host: Host, controller: Host, state: HostState, parts: Collection[str]) -> Steps:
    """No pod is evicted: containers outlive a restart of the kubelet and of containerd."""
    node, settings = gate.condition["node"], gate.condition["settings"]
    if "containerd" in parts:
        yield from runtime.move(settings, host)
    if "kubelet" in parts:
        yield Waiting(f"restarting the kubelet on {host.name} with its new settings")
        text = config.kubelet_config(settings, node, state.entry_for(gate.condition))
        _kubeadm(host, text, "config", "validate")
        _kubeadm(host, text, "init", "phase", "kubelet-start")
    yield from kubelet.await_answer(settings, host, controller)
    if "certificate" in parts:
        folder, text = config.certificate_config(settings, node)
        host.require("issuing the API server's certificate", "certificate", folder, stdin=text)
    if "control-plane" in parts:
        members.require_healthy_etcd(host)
        yield Waiting(f"changing the control plane on {host.name}", advice=SEE_LOG)
        # It restarts only the static pods that differ, and puts the old one back if the new one does not start.
        run_kubeadm(gate, host, "node")
        if "etcd" in parts and "Skipping etcd upgrade" in host.run("cat", "/var/log/firstup-kubeadm.log"):
            cause = "kubeadm does not move etcd to an older version."
            raise StepError(Failed(f"etcd on {host.name} was not changed", cause, "Raise or restore its `imageTag`."))


def _kubeadm(host: Host, text: str, *words: str) -> None:
    """For a command that needs no API, and so would only fail again."""
    done = host.shell.run("kubeadm", *words, _FROM_STDIN, stdin=text)
    if done.status:
        seen = f"`kubeadm {' '.join(words)}` failed on {host.name}"
        raise StepError(Failed(seen, redacted(done.errors)[-600:], "Fix or undo the edit of `patches`."))


def _as_first_release(gate: GateRun) -> Data:
    """It stored its default containerd and a stated one of that version alike, so that alone is no edit."""
    before, now = gate.previous or gate.condition, gate.condition["settings"]
    return {**before, "settings": {**before["settings"], "isContainerdStated": now.get("isContainerdStated")}}


def _digests(condition: Data, state: HostState) -> dict[str, str]:
    return config.digests(condition["settings"], condition["node"], state.entry_for(condition))
