"""Letting nodes into a cluster and out of it, from one of its controllers."""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from typing import Any

from firstup._support.status import Failed, Waiting
from firstup.gates.base import GateRun
from firstup.kube.drain import is_dead
from firstup.kubeadm import config
from firstup.kubeadm.steps.host_state import drain_status
from firstup.kubeadm.steps.remote import Data, Host, StepError, Steps
from firstup.ssh.client import SshError

_ETCD_PKI = "/etc/kubernetes/pki/etcd"
_DRAIN_ROUND_SECONDS = 20
# A dying kubelet never confirms that a pod has gone, so none is awaited for long after its grace period.
_DRAIN_FLAGS = "--ignore-daemonsets", "--delete-emptydir-data", "--force", "--skip-wait-for-delete-timeout=10"


@contextlib.contextmanager
def invitation(controller: Host, settings: Data, node: Data) -> Iterator[str]:
    """A join config, whose token and certificate key are made for this join and withdrawn after it."""
    command = controller.run("kubeadm", "token", "create", f"--ttl={config.TOKEN_LIFE}", "--print-join-command")
    token, ca_hash = _find(r"--token (\S+)", command), _find(r"(sha256:\w+)", command)
    try:
        key = _upload_certificates(controller, settings, node) if node["isController"] else None
        yield config.join_config(settings, node, token=token, ca_hash=ca_hash, certificate_key=key)
    finally:
        secrets = [f"bootstrap-token-{token.partition('.')[0]}", *(["kubeadm-certs"] if node["isController"] else [])]
        with contextlib.suppress(SshError):  # They also expire.
            controller.kubectl("delete", "secret", "--namespace=kube-system", "--ignore-not-found", *secrets)


def _upload_certificates(controller: Host, settings: Data, node: Data) -> str:
    # Without a config kubeadm would ask the internet for its version.
    own = config.init_config(settings, {**node, "name": controller.name, "address": controller.address})
    words = "kubeadm", "init", "phase", "upload-certs", "--upload-certs", "--config=/dev/stdin"
    return _find(r"(?m)^([0-9a-f]{64})$", controller.run(*words, stdin=own))


def _find(pattern: str, output: str) -> str:
    if not (found := re.search(pattern, output)):
        raise StepError(Failed("kubeadm printed no join secret", advice="Check that kubeadm on the hosts is stock."))
    return found[1]


def node_names(controller: Host, label: str, value: str) -> list[str]:
    shown = "--output=jsonpath={.items[*].metadata.name}"
    return controller.kubectl("get", "nodes", f"--selector={label}={value}", shown).split()


def find_node(controller: Host, name: str) -> Data | None:
    printed = controller.kubectl("get", "node", name, "--ignore-not-found", "--output=json")
    return json.loads(printed) if printed.strip() else None


def drain(gate: GateRun, controller: Host, name: str) -> Steps:
    """Evicts within disruption budgets. At `drain_timeout` it fails, and lets the node take pods again."""
    seconds, node = gate.condition["drainSeconds"], find_node(controller, name)
    deadline, was_cordoned = time.monotonic() + seconds, bool(node and node["spec"].get("unschedulable"))
    while node and not is_dead(node):
        try:
            controller.kubectl("drain", name, *_DRAIN_FLAGS, f"--timeout={min(seconds, _DRAIN_ROUND_SECONDS):g}s")
            return
        except StepError as error:
            said = error.status.cause
        here = f"--field-selector=spec.nodeName={name}"
        pods = json.loads(controller.kubectl("get", "pods", "--all-namespaces", here, "--output=json"))["items"]
        status = drain_status(name, pods, said, overdue_after=seconds if time.monotonic() >= deadline else None)
        if isinstance(status, Failed):
            if not was_cordoned:
                controller.kubectl("uncordon", name)
            raise StepError(status)
        yield status
        node = find_node(controller, name)


def remove_etcd_member(controller: Host, node: Data, *, by_name: bool) -> None:
    """By now its address may be another member's, and unless `by_name` so may its name."""
    for member in _etcd_members(controller):
        name, is_there = member.get("name"), _is_at(member, node["address"])
        if (name == node["name"] and (by_name or is_there)) or (is_there and not name):
            _etcdctl(controller, "member", "remove", f"{member['ID']:x}")


def clear_etcd_seats(controller: Host, names: list[str], address: str) -> None:
    """A member that never started has no name, only its address."""
    for member in _etcd_members(controller):
        if member.get("name") in names or _is_at(member, address):
            _etcdctl(controller, "member", "remove", f"{member['ID']:x}")


def require_healthy_etcd(controller: Host, *, everywhere: bool = True) -> None:
    """Unless `everywhere`, just that this member is in a quorum."""
    try:
        if _has_own_etcd(controller):
            _etcdctl(controller, "endpoint", "health", *(["--cluster"] if everywhere else []))
    except StepError as error:
        advice = "Check etcd's pod on each controller, and replace a dead controller first."
        raise StepError(
            Waiting(f"{controller.name} does not yet see etcd healthy", error.status.cause, advice)
        ) from None


def _etcd_members(controller: Host) -> list[dict[str, Any]]:
    if not _has_own_etcd(controller):
        return []
    return list(json.loads(_etcdctl(controller, "member", "list", "--write-out=json"))["members"])


def _is_at(member: Data, address: str) -> bool:
    return any(f"//{address}:" in url for url in member["peerURLs"])


def _has_own_etcd(controller: Host) -> bool:
    return controller.shell.run("test", "-e", "/etc/kubernetes/manifests/etcd.yaml").status == 0


def _etcdctl(controller: Host, *words: str) -> str:
    return controller.kubectl(
        *("exec", "--namespace=kube-system", f"etcd-{controller.name}", "--", "etcdctl"),
        *(f"--cacert={_ETCD_PKI}/ca.crt", f"--cert={_ETCD_PKI}/peer.crt", f"--key={_ETCD_PKI}/peer.key"),
        *("--endpoints=https://127.0.0.1:2379", *words),
    )
