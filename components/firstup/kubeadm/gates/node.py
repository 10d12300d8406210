"""The gate that puts a host into its cluster, keeps it up to date, and takes it out."""

from firstup._support.status import Status
from firstup.gates.base import Cleanup, Condition, Step
from firstup.kubeadm import fixed_keys
from firstup.kubeadm.steps import turns, upgrade
from firstup.kubeadm.steps.join import converge
from firstup.kubeadm.steps.leave import leave
from firstup.kubeadm.steps.remote import OverSsh, WithId


class NodeStep(OverSsh, Step, Cleanup, WithId):
    does = "sets the node's labels and taints"

    @classmethod
    def refusal(cls, old: Condition, new: Condition) -> str | None:
        return fixed_keys.refusal(old, new) or upgrade.refusal(old, new)

    @classmethod
    def describe(cls, old: Condition | None, new: Condition) -> str:
        host, version = new["node"]["key"], new["settings"]["version"]
        if old is None:
            return f"starts the cluster on the host {host}, or joins it" if new["isFirst"] else f"joins the host {host}"
        if any(old["node"][key] != new["node"][key] for key in ("name", "address")):
            return f"joins a new host as {host}, and drains and resets the old one"
        if old["settings"]["version"] != version:
            return f"upgrades the host {host} to {version}, and drains it"
        if old["settings"] != new["settings"]:
            return f"reconfigures the host {host}, and restarts the parts that change"
        return cls.does

    def run(self) -> Status:
        return self.run_steps(converge)

    def clean_up(self) -> Status:
        return self.run_steps(leave)

    def close(self) -> None:
        super().close()
        turns.end(self.gate.condition["cluster"], self.gate.condition["node"]["name"], has_passed=False)
