"""The gate that stands for a whole kubeadm cluster. It refuses, in the preview, what etcd would not survive."""

import secrets

from firstup._pulumi import provider_host
from firstup._support.text import some
from firstup.gates.base import Condition, GateRun
from firstup.gates.guard import StandInBackstop


class QuorumGuard(StandInBackstop):
    @classmethod
    def refusal(cls, old: Condition, new: Condition) -> str | None:
        """`controllers` maps names to machines. One that is yet to be made differs from every other."""
        before, after = old["controllers"], new["controllers"]
        lost = sorted(name for name, machine in before.items() if after.get(name) != machine)
        if old.get("version") != new.get("version") and before != after:
            return (
                "this change alters both `version` and the controllers. Do one in this `up`, and the other in the next."
            )
        quorum = len(before) // 2 + 1
        if len(before) - len(lost) >= quorum:
            return None
        fix = (
            "Grow to three controllers first."
            if len(before) == 1
            else f"Change at most {len(before) - quorum} per `up`."
        )
        return (
            f"this change removes or replaces {some(lost)}, and etcd would lose its quorum: "
            f"it needs {quorum} of the present {len(before)} controllers. {fix}"
        )

    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """A stack's name may change, and another backend may have the same one, so it gets an ID too.

        `revision` makes every node's gate run again when an edit that failed on one of them is undone.
        """
        now, before = gate.condition, gate.previous or {}
        _describe_leaving_hosts(gate)
        first = {"id": secrets.token_hex(8), "hasOldClaims": gate.previous is not None}
        revision = before.get("revision", 0) + (before.get("settings") != now["settings"])
        return {**now, "stack": {**before.get("stack", first), **now["stack"]}, "revision": revision}


def _describe_leaving_hosts(gate: GateRun) -> None:
    """On their own gates' rows. A preview never calls the provider of a resource that it plans to delete."""
    before, now = (set(one.get("notes", {}).get("hosts", ())) for one in (gate.previous or {}, gate.condition))
    parents, _, own = gate.urn.rpartition("$")
    for host in sorted(before - now):
        urn = f"{parents}$firstup:kubeadm:NodePool${own.removesuffix('quorum')}{host}-node"
        provider_host.tell(urn, f"drains the host {host}, takes it out of the cluster and resets it")
