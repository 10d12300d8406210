"""Brings one host to its place in the cluster, by init, join or upgrade, whichever is due."""

import json

from firstup._support.status import Failed, Ready, Waiting
from firstup.gates.base import GateRun
from firstup.kube.objects import is_true
from firstup.kube.taints import show
from firstup.kubeadm import config
from firstup.kubeadm.steps import kubelet, members, reconfigure, runtime, turns
from firstup.kubeadm.steps.endpoint_name import require_name
from firstup.kubeadm.steps.host_state import HostState, claim_of, entry_move, own_move
from firstup.kubeadm.steps.leave import wipe_if_reachable
from firstup.kubeadm.steps.remote import Data, Host, Hosts, StepError, Steps
from firstup.kubeadm.steps.upgrade import install, upgrade
from firstup.kubeadm.user_data import PACKAGES

_CONFIG_FILE = "/run/firstup/kubeadm.yaml"


def note_stack(host: Host, stack: Data) -> None:
    host.note("stack", f"{stack['id']} {stack['name']}")


def converge(hosts: Hosts) -> Steps:
    gate = hosts.gate
    node, settings = gate.condition["node"], gate.condition["settings"]
    host = hosts.open(node)
    state = host.state()
    move = own_move(host.name, state, claim_of(gate.condition), settings["version"], gate.condition["stack"])
    if isinstance(move, Waiting | Failed):
        raise StepError(move)
    if not state.stack:  # Its claim was skipped.
        note_stack(host, gate.condition["stack"])
    if move is None:
        yield from _enter(hosts, host, state)
    controller = host if node["isController"] else hosts.controller()
    if move is not None:
        yield from _update(gate, host, controller, state)
    if kubelet.asks_for_certificate(settings):
        yield from kubelet.await_answer(settings, host, controller)
    if node["isController"]:
        # Another member may be dead, and about to be replaced by a step that follows this one.
        members.require_healthy_etcd(host, everywhere=False)
    _mark(controller, node, (gate.previous or {}).get("node", {}))
    if move is not None and node.get("providerId"):
        _add_provider_id(controller, node)
    if not node["isController"]:
        yield from _relieve(hosts, controller)
    host.note("node-gate", gate.condition["id"])
    yield Ready(f"{host.name} is in the cluster, at {settings['version']}")


def _update(gate: GateRun, host: Host, controller: Host, state: HostState) -> Steps:
    cluster, node, settings = (gate.condition[key] for key in ("cluster", "node", "settings"))
    parts, is_behind = reconfigure.stale_parts(gate, state), state.version != settings["version"]
    if parts or is_behind:
        yield from turns.take(cluster, host.name)
    if parts:
        reconfigure.note_applied(gate, host, state, but=parts)
        if gate.condition["isFirst"]:
            # Before the upgrade, since the new version may need the new settings.
            reconfigure.publish({**settings, "version": state.version}, node, host)
    if is_behind:
        yield from upgrade(gate, host, controller, with_containerd="containerd" in parts)
    if parts:
        yield from reconfigure.reconfigure(gate, host, controller, state, parts)
    reconfigure.note_applied(gate, host, state)
    turns.end(cluster, host.name, has_passed=True)


def _enter(hosts: Hosts, host: Host, state: HostState) -> Steps:
    gate = hosts.gate
    node, settings = gate.condition["node"], gate.condition["settings"]
    controller, unknown = hosts.find_controller()
    may_init = gate.condition["isFirst"] and gate.previous is None
    move = entry_move(has_member=controller is not None, unknown=unknown, may_init=may_init)
    if isinstance(move, Waiting | Failed):
        raise StepError(move)
    if state.kubeadm != settings["version"]:
        yield from install(gate, host, *PACKAGES)
    yield from runtime.prepare(gate, host, move)
    require_name(host, settings["host"], gate.condition.get("leadsTo", ()))
    if controller:
        yield from _make_room(hosts, controller)
        if gate.condition["isFirst"]:
            reconfigure.publish(settings, node, controller)
    if state.claim:
        yield Waiting(f"clearing what an interrupted run left on {host.name}")
        host.require("kubeadm reset", "reset")

    yield Waiting(f"running kubeadm {move} on {host.name}", advice="See /var/log/firstup-kubeadm.log there.")
    for path, text in config.pod_patches(settings).items():
        host.write(path, text)

    def bootstrap(text: str) -> None:
        host.write(_CONFIG_FILE, text)
        applied = config.as_line(config.digests(settings, node, move))
        arguments = move, claim_of(gate.condition), settings["version"], applied
        host.require(f"kubeadm {move}", "bootstrap", *arguments, with_logs=True)

    if controller is None:
        bootstrap(config.init_config(settings, node))
    else:
        with members.invitation(controller, settings, node) as text:
            bootstrap(text)


def _make_room(hosts: Hosts, controller: Host) -> Steps:
    """Take out what holds this host's name or its seat in etcd."""
    gate = hosts.gate
    node = gate.condition["node"]
    names = members.node_names(controller, config.HOST_LABEL, node["key"])
    if node["isController"]:
        # Pulumi would delete a dropped controller only at the end, and kubeadm adds no member beside a dead one.
        known = {*names, *(other["name"] for other in gate.condition["controllers"])}
        names += [name for name in members.node_names(controller, config.POOL_LABEL, node["pool"]) if name not in known]
    elif node["name"] not in names:
        return
    yield from _retire(hosts, controller, names)
    if node["isController"]:
        members.require_healthy_etcd(controller)


def _relieve(hosts: Hosts, controller: Host) -> Steps:
    """A new worker runs before the one that it replaces is drained, so that the pods have somewhere to go."""
    node = hosts.gate.condition["node"]
    if old := [name for name in members.node_names(controller, config.HOST_LABEL, node["key"]) if name != node["name"]]:
        while not (new := members.find_node(controller, node["name"])) or not is_true(new, "Ready"):
            yield Waiting(f"{node['name']} is not Ready to take over from {old[0]}", advice="Check its kubelet's log.")
        yield from _retire(hosts, controller, old)


def _retire(hosts: Hosts, controller: Host, names: list[str]) -> Steps:
    gate = hosts.gate
    node, old = gate.condition["node"], (gate.previous or gate.condition)["node"]
    for name in names:
        yield Waiting(f"draining {name}, which this host replaces")
        yield from members.drain(gate, controller, name)
    if node["isController"]:
        members.clear_etcd_seats(controller, [*names, node["name"]], node["address"])
    if old["address"] != node["address"]:
        # It would go on answering for the endpoint, with no etcd behind it.
        reach = {**old["ssh"], "jump": node["ssh"].get("jump")}
        wipe_if_reachable(hosts, {**gate.condition, "node": {**old, "ssh": reach}})
    if names:
        controller.kubectl("delete", "node", "--ignore-not-found", *names)


def _mark(controller: Host, node: Data, before: Data) -> None:
    """Set the pool's labels and taints, and take away those that it has dropped. Others' are left alone."""
    labels = [f"{key}-" for key in before.get("labels", {}) if key not in node["labels"]]
    labels += [f"{key}={value}" for key, value in {**node["labels"], config.POOL_LABEL: node["pool"]}.items()]
    controller.kubectl("label", "--overwrite", "node", node["name"], *labels)
    if node["taints"]:
        controller.kubectl("taint", "--overwrite", "node", node["name"], *map(show, node["taints"]))
    if dropped := _places(before.get("taints", [])) - _places(node["taints"]):
        present = json.loads(controller.kubectl("get", "node", node["name"], "--output=json"))["spec"].get("taints", [])
        for place in dropped & _places(present):
            controller.kubectl("taint", "node", node["name"], f"{place}-")


def _add_provider_id(controller: Host, node: Data) -> None:
    """For a node that joined without one. It can be set once, and that restarts nothing."""
    if not controller.kubectl("get", "node", node["name"], "--output=jsonpath={.spec.providerID}"):
        controller.kubectl(
            "patch", "node", node["name"], "--patch", json.dumps({"spec": {"providerID": node["providerId"]}})
        )


def _places(taints: list[Data]) -> set[str]:
    return {f"{taint['key']}:{taint['effect']}" for taint in taints}
