"""The gate that marks a host as this stack's, and that resets it when the whole cluster goes."""

from firstup._support.status import Ready, Status
from firstup.gates.base import Cleanup, Step
from firstup.kubeadm.steps.host_state import claim_of, claim_refusal
from firstup.kubeadm.steps.join import note_stack
from firstup.kubeadm.steps.leave import give_up_claim
from firstup.kubeadm.steps.remote import Hosts, OverSsh, StepError, Steps, WithId


class ClaimStep(OverSsh, Step, Cleanup, WithId):
    replaced_by = "machine"
    does = "marks the host as this stack's"

    def run(self) -> Status:
        return self.run_steps(_claim)

    def clean_up(self) -> Status:
        return self.run_steps(give_up_claim)


def _claim(hosts: Hosts) -> Steps:
    condition = hosts.gate.condition
    host = hosts.open(condition["node"])
    stacks = [one["stack"] for one in (condition, hosts.gate.previous) if one]
    if refused := claim_refusal(host.name, host.state(), claim_of(condition), stacks):
        raise StepError(refused)
    note_stack(host, condition["stack"])
    host.note("claim-gate", condition["id"])
    yield Ready(f"{host.name} is this stack's")
