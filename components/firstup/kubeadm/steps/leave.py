"""Takes one host out of its cluster. Pulumi deletes two gates for it, in this order:

- The node gate, whose delete it skips when the whole cluster goes. So this one insists on budgets and on etcd.
- The claim gate, which is older than the join. It finds work in a destroy, which no budget and no dead host may hold
  up, and on a host whose node gate never passed.
"""

import contextlib
import time

from firstup._support.status import Ready, Waiting
from firstup.kubeadm.steps import members
from firstup.kubeadm.steps.host_state import HostState, claim_of
from firstup.kubeadm.steps.remote import FACTS, Data, Host, Hosts, StepError, Steps
from firstup.ssh.client import SshError

_PATIENCE_SECONDS = 30
_RESET_SECONDS = 180


def leave(hosts: Hosts) -> Steps:
    condition, state = hosts.gate.condition, _state_of_host(hosts)
    name = condition["node"]["name"]
    if state and state.is_taken_over(condition, "node"):
        yield Ready(f"{name} stays, under another gate")
        return
    if "id" in condition or _has_upgraded_controller(hosts):
        if controller := _other_controller(hosts):
            yield from _drain_and_remove(hosts, controller)
    else:
        yield from _try_to_remove(hosts)
    yield from _wipe(hosts)
    yield Ready(f"{name} has left")


def _has_upgraded_controller(hosts: Hosts) -> bool:
    """Pulumi skips no gate of release 0.1.0. One that outlasts an `up` of a later release was dropped in it."""
    controller, _ = hosts.find_controller()
    return controller is not None and "node" in controller.state().gates


def give_up_claim(hosts: Hosts) -> Steps:
    condition, state = hosts.gate.condition, _state_of_host(hosts)
    node = condition["node"]
    if state and (not state.stack or state.is_taken_over(condition, "claim")):
        yield Ready(f"{node['name']} is not this gate's")
        return
    if state and state.busy:
        raise StepError(Waiting(f"kubeadm is still running on {node['name']}", advice="Let it end, or reboot it."))
    if state is None or "node" in state.gates:
        yield from _try_to_remove(hosts)
    elif state.claim:
        # Its gate never passed, yet it may run pods or vote in a cluster that lives on.
        controller, unknown = hosts.find_controller()
        if controller:
            yield from _drain_and_remove(hosts, controller)
        elif unknown and node["isController"]:
            hosts.gate.warn(f"{node['name']} was not wiped, since etcd may count on it: {unknown[0].seen}.")
            yield Ready(f"{node['name']} was left as it is")
            return
    yield from _wipe(hosts, and_release=True)
    yield Ready(f"{node['name']} is free")


def _state_of_host(hosts: Hosts) -> HostState | None:
    """None for a host that does not answer."""
    with contextlib.suppress(SshError):
        return hosts.open(hosts.gate.condition["node"]).state()
    return None


def _other_controller(hosts: Hosts) -> Host | None:
    """None if this host is the last."""
    controller, unknown = hosts.find_controller()
    if unknown:
        raise StepError(unknown[0])
    return controller


def _drain_and_remove(hosts: Hosts, controller: Host) -> Steps:
    node = hosts.gate.condition["node"]
    if _is_registered(hosts.gate.condition, controller):
        yield Waiting(f"draining {node['name']}")
        yield from members.drain(hosts.gate, controller, node["name"])
    _remove(hosts.gate.condition, controller)


def _try_to_remove(hosts: Hosts) -> Steps:
    node, give_up_at = hosts.gate.condition["node"], time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            if controller := _other_controller(hosts):
                _remove(hosts.gate.condition, controller)
            return
        except SshError as error:
            if not isinstance(error.status, Waiting) or time.monotonic() > give_up_at:
                hosts.gate.warn(f"{node['name']} could not be taken out of its cluster: {error.status.seen}.")
                return
            yield error.status


def _remove(condition: Data, controller: Host) -> None:
    node = condition["node"]
    if node["isController"]:
        members.remove_etcd_member(controller, node, by_name=not _may_be_replaced(condition))
    if _is_registered(condition, controller):
        controller.kubectl("delete", "node", "--ignore-not-found", node["name"])


def _is_registered(condition: Data, controller: Host) -> bool:
    node = condition["node"]
    found = members.find_node(controller, node["name"])
    if found is None or not _may_be_replaced(condition):
        return found is not None
    return node["address"] in ([one["address"] for one in found["status"].get("addresses", [])] or [node["address"]])


def _may_be_replaced(condition: Data) -> bool:
    """A claim is also deleted when another machine has taken its host's name."""
    return "machine" in condition


def _wipe(hosts: Hosts, *, and_release: bool = False) -> Steps:
    yield Waiting(f"running kubeadm reset on {hosts.gate.condition['node']['name']}")
    wipe_if_reachable(hosts, hosts.gate.condition, and_release=and_release)


def wipe_if_reachable(hosts: Hosts, condition: Data, *, and_release: bool = False) -> None:
    name, problem = condition["node"]["name"], None
    try:
        host = hosts.open(condition["node"])
        state = host.state()
        if state.claim == claim_of(condition) and state.belongs_to(condition.get("stack")):
            done = host.script("reset", timeout=_RESET_SECONDS)
            problem = done.errors.strip()[-300:] if done.status else None
        if and_release and problem is None:
            host.run("rm", "-rf", FACTS)
    except SshError as error:
        problem = error.status.seen
    if problem is not None:
        hosts.gate.warn(
            f"{name} was not wiped: {problem}. If the host lives on, run `kubeadm reset` on it and delete {FACTS}."
        )
