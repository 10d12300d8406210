"""What a host of a kubeadm cluster says of itself, and what to do with it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from firstup._support.status import Failed, Waiting
from firstup._support.text import duration
from firstup.kube import drain

RELEASED = "released"
"""In place of a stack's ID, it lets any stack take the host."""
_REFUSAL = re.compile(r'evicting pods/"(\S+)" -n "(\S+)" \(will retry[^)]*\): (.+)')


Move = Literal["init", "join", "upgrade", "keep"]

Data = Mapping[str, Any]

Stack = Data | None
"""Its random `id`, its `name`, and `hasOldClaims` if release 0.1.0 made it. None in a gate of that release."""


@dataclass(frozen=True)
class HostState:
    claim: str = ""
    """The endpoint, node name and role for which firstup began to set the host up."""
    version: str = ""
    """Set once that has succeeded."""
    stack: str = ""
    """The ID and name of the stack that the claim is for. Release 0.1.0 wrote none."""
    gates: Mapping[str, str] = field(default_factory=dict)
    """The IDs of the `claim` and `node` gates that last passed for this host."""
    entry: str = ""
    """`init` or `join`."""
    applied: Mapping[str, str] = field(default_factory=dict)
    """For each part that can be reconfigured, the digest of the settings with which it runs."""
    kubeadm: str = ""
    in_cluster: bool = False
    busy: bool = False

    @classmethod
    def parse(cls, lines: str) -> "HostState":
        facts = dict(line.split("=", 1) for line in lines.splitlines() if "=" in line)
        claim, version, stack, entry = (facts.get(key, "") for key in ("claim", "version", "stack", "entry"))
        gates = {role: facts[f"{role}-gate"] for role in ("claim", "node") if facts.get(f"{role}-gate")}
        applied = dict(word.split("=", 1) for word in facts.get("applied", "").split())
        kubeadm = facts.get("kubeadm", "").removeprefix("v")
        return cls(claim, version, stack, gates, entry, applied, kubeadm, "in_cluster" in facts, "busy" in facts)

    def entry_for(self, condition: Data) -> str:
        """Release 0.1.0 noted none, so the node's gate stands in."""
        return self.entry or ("init" if condition["isFirst"] else "join")

    def is_member_of(self, cluster: str) -> bool:
        return bool(self.in_cluster and self.version) and self.claim.partition(" ")[0] == cluster

    def belongs_to(self, stack: Stack) -> bool:
        if not self.stack:
            return stack is None or bool(stack["hasOldClaims"])
        return stack is not None and self.stack.partition(" ")[0] == stack["id"]

    def is_open_to(self, stack: Stack) -> bool:
        return not (self.claim or self.stack) or self.stack == RELEASED or self.belongs_to(stack)

    def is_taken_over(self, condition: Data, role: str) -> bool:
        """From the gate with this condition: by the gate that replaces it, or by another stack."""
        stack = condition.get("stack")
        is_foreign = self.stack == RELEASED or not (stack is None or self.is_open_to(stack))
        return is_foreign or self.gates.get(role) not in (None, condition.get("id"))


def claim_of(condition: Data) -> str:
    node = condition["node"]
    return f"{condition['cluster']} {node['name']} {'controller' if node['isController'] else 'worker'}"


def foreign_claim(name: str, state: HostState) -> Failed:
    owner = state.stack.partition(" ")[2]
    return Failed(
        f"{name} belongs to {f'a cluster of the stack {owner}' if owner else 'a cluster that firstup 0.1.0 made'}",
        "That is another stack, or a cluster that this program had under another name or parent.",
        "Give this cluster hosts of its own, or undo the rename, or give the component `aliases`. If the owner's "
        f"state is gone, run `echo {RELEASED} | sudo tee /var/lib/firstup/stack` on each host.",
    )


def claim_refusal(name: str, state: HostState, claim: str, stacks: Sequence[Stack]) -> Failed | None:
    """`stacks` are the gate's present and previous one."""
    if not any(map(state.is_open_to, stacks)):
        return foreign_claim(name, state)
    if state.claim != claim and (state.claim or state.in_cluster):
        return Failed(
            f"{name} is already {f'set up as `{state.claim}`' if state.claim else 'a node of some cluster'}",
            "firstup wipes no host that it did not set up for this node.",
            "To rename a host or change its role, remove it in one `up` and add it in the next. "
            "To take it from another cluster, run `kubeadm reset` and `rm -r /var/lib/firstup` on it.",
        )
    return None


def own_move(name: str, state: HostState, claim: str, version: str, stack: Stack) -> Move | Waiting | Failed | None:
    """None if the host has yet to enter the cluster."""
    if state.busy:
        return Waiting(f"an earlier run of kubeadm is still going on {name}", advice="Let it end, or reboot the host.")
    if refused := claim_refusal(name, state, claim, [stack]):
        return refused
    if state.in_cluster and state.version:
        return "keep" if state.version == version else "upgrade"
    return None


def entry_move(*, has_member: bool, unknown: Sequence[Waiting | Failed], may_init: bool) -> Move | Waiting | Failed:
    """A cluster is started only once every other controller has shown that it has none."""
    if has_member:
        return "join"
    if unknown:
        return next((status for status in unknown if isinstance(status, Failed)), unknown[0])
    if may_init:
        return "init"
    return Failed(
        "no controller has the cluster any more",
        "firstup never starts a second cluster in the place of a lost one.",
        "Restore etcd from a backup, or start afresh with `pulumi destroy`.",
    )


def drain_status(name: str, pods: Sequence[Data], errors: str, *, overdue_after: float | None) -> Waiting | Failed:
    """For a drain that has not ended, from the node's pods and what kubectl said."""
    refusals = {f"{namespace}/{pod}": why for pod, namespace, why in _REFUSAL.findall(errors)}
    status = drain.drain_status(drain.tenants(pods), refusals)
    if not isinstance(status, Waiting):
        status = Waiting("kubectl drain fails", errors, "Check the control plane.")
    if overdue_after is None:
        return Waiting(f"draining {name}: {status.seen}", status.cause, status.advice)
    seen = f"{name} was not drained within {duration(overdue_after)}, and stays in the cluster: {status.seen}"
    return Failed(seen, status.cause or errors.rpartition("\n")[2], status.advice)
