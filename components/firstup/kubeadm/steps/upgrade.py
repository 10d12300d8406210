"""Moves one node to the cluster's version."""

from firstup._support.status import Failed, Waiting
from firstup.gates.base import GateRun
from firstup.gates.edits import is_unknown
from firstup.kubeadm import config, containerd
from firstup.kubeadm.steps import members, runtime
from firstup.kubeadm.steps.remote import Data, Host, StepError, Steps

SEE_LOG = "See /var/log/firstup-kubeadm.log there."
# kubeadm checks that it could migrate CoreDNS, even where it has been told to leave CoreDNS alone.
_COREDNS_CHECKS = ("CoreDNSUnsupportedPlugins", "CoreDNSMigration")


def refusal(old: Data, new: Data) -> str | None:
    """For a node's gate. kubeadm 1.31 cannot skip the phases of an upgrade that overwrite CoreDNS and kube-proxy."""
    if is_unknown(new["settings"]) or not new["settings"]["version"].startswith("1.31."):
        return None
    before, after = (config.digests(side["settings"], side["node"], "join").get("control-plane") for side in (old, new))
    if old["settings"]["version"] == new["settings"]["version"] and (before == after or None in (before, after)):
        return None
    return (
        "this change needs `kubeadm upgrade`, which in 1.31 would overwrite CoreDNS and kube-proxy. "
        "Raise `version` to a release of 1.32, in this `up` or before it."
    )


def ignored_checks(settings: Data, entry: str) -> str:
    """A check that a host was excused from when it came in would fail again."""
    stated = config.registration(settings, entry).get("ignorePreflightErrors") or []
    # kubeadm refuses `all` beside any other name.
    return "all" if "all" in map(str.lower, stated) else ",".join([*_COREDNS_CHECKS, *stated])


def install(gate: GateRun, host: Host, *packages: str) -> Steps:
    settings = gate.condition["settings"]
    version = settings["version"]
    if not settings["preinstalled"]:
        yield Waiting(f"installing {', '.join(packages)} {version} on {host.name}")
        host.require("installing packages", "install", version, containerd.wanted_version(settings), *packages)
    if (found := host.state().kubeadm) != version:
        seen = f"{host.name} has {f'kubeadm {found}' if found else 'no kubeadm'}, and `version` is {version}"
        advice = f"Put kubeadm, kubelet and kubectl {version} on the host, or change `version` or `preinstalled`."
        raise StepError(Failed(seen, advice=advice))


def run_kubeadm(gate: GateRun, host: Host, *words: str) -> None:
    settings = gate.condition["settings"]
    for path, text in config.pod_patches(settings).items():
        host.write(path, text)
    ignored = ignored_checks(settings, host.state().entry_for(gate.condition))
    try:
        host.require("kubeadm upgrade", "upgrade", *words, f"--ignore-preflight-errors={ignored}", with_logs=True)
    except StepError as error:
        # kubeadm gives a test pod 15 seconds, before it has changed anything. A busy cluster needs another try.
        if "[ERROR CreateJob]" in error.status.cause:
            raise StepError(Waiting(f"kubeadm's test pod has not run, for {host.name}", error.status.cause)) from None
        raise


def upgrade(gate: GateRun, host: Host, controller: Host, *, with_containerd: bool) -> Steps:
    version = gate.condition["settings"]["version"]
    if host is controller:
        members.require_healthy_etcd(host)
    yield from install(gate, host, "kubeadm")
    yield Waiting(f"upgrading {host.name} to {version}", advice=SEE_LOG)
    run_kubeadm(gate, host, *(["apply", f"v{version}", "--yes"] if gate.condition["isFirst"] else ["node"]))

    yield Waiting(f"draining {host.name}", advice="Check its pods' disruption budgets.")
    yield from members.drain(gate, controller, host.name)
    yield from runtime.keep_current(gate, host, is_edited=with_containerd)
    yield from install(gate, host, "kubelet", "kubectl")
    host.run("systemctl", "daemon-reload")
    host.run("systemctl", "restart", "kubelet")
    shown = '--output=jsonpath={.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status}'
    while controller.kubectl("get", "node", host.name, shown) != f"v{version} True":
        yield Waiting(f"{host.name} is not Ready at {version}", advice="Check the kubelet's version and log there.")
    controller.kubectl("uncordon", host.name)
    host.note("version", version)
