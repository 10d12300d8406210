"""Moves one node to the cluster's version."""

from firstup._support.status import Failed, Waiting
from firstup.gates.base import GateRun
from firstup.kubeadm import config
from firstup.kubeadm.steps import members
from firstup.kubeadm.steps.remote import Host, StepError, Steps

SEE_LOG = "See /var/log/firstup-kubeadm.log there."


def install(gate: GateRun, host: Host, *packages: str) -> Steps:
    settings = gate.condition["settings"]
    version = settings["version"]
    if not settings["preinstalled"]:
        yield Waiting(f"installing {', '.join(packages)} {version} on {host.name}")
        host.require("installing packages", "install", version, settings["containerdVersion"], *packages)
    if (found := host.state().kubeadm) != version:
        seen = f"{host.name} has {f'kubeadm {found}' if found else 'no kubeadm'}, and `version` is {version}"
        advice = f"Put kubeadm, kubelet and kubectl {version} on the host, or change `version` or `preinstalled`."
        raise StepError(Failed(seen, advice=advice))


def run_kubeadm(gate: GateRun, host: Host, *words: str) -> None:
    for path, text in config.pod_patches(gate.condition["settings"]).items():
        host.write(path, text)
    try:
        host.require("kubeadm upgrade", "upgrade", *words, with_logs=True)
    except StepError as error:
        # kubeadm gives a test pod 15 seconds, before it has changed anything. A busy cluster needs another try.
        if "[ERROR CreateJob]" in error.status.cause:
            raise StepError(Waiting(f"kubeadm's test pod has not run, for {host.name}", error.status.cause)) from None
        raise


def upgrade(gate: GateRun, host: Host, controller: Host) -> Steps:
    version = gate.condition["settings"]["version"]
    if host is controller:
        members.require_healthy_etcd(host)
    yield from install(gate, host, "kubeadm")
    yield Waiting(f"upgrading {host.name} to {version}", advice=SEE_LOG)
    run_kubeadm(gate, host, *(["apply", f"v{version}", "--yes"] if gate.condition["isFirst"] else ["node"]))

    yield Waiting(f"draining {host.name}", advice="Check its pods' disruption budgets.")
    yield from members.drain(gate, controller, host.name)
    yield from install(gate, host, "kubelet", "kubectl")
    host.run("systemctl", "daemon-reload")
    host.run("systemctl", "restart", "kubelet")
    shown = '--output=jsonpath={.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status}'
    while controller.kubectl("get", "node", host.name, shown) != f"v{version} True":
        yield Waiting(f"{host.name} is not Ready at {version}", advice="Check the kubelet's version and log there.")
    controller.kubectl("uncordon", host.name)
    host.note("version", version)
