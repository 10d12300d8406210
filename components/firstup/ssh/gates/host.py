"""The gate on first contact with a host: it pins the host's key, and waits until the host has booted."""

import re
from collections.abc import Callable
from typing import Any

from firstup._support.status import Ready, Status, Waiting
from firstup.gates.base import Check
from firstup.gates.loop import CLOUD_API
from firstup.ssh.client import SshError, connect

_ASK_CLOUD_INIT = """
if command -v cloud-init > /dev/null; then cloud-init status --long; else echo "status: disabled"; fi
echo "system: $(systemctl is-system-running 2> /dev/null)"
"""
_SEE_LOG = "Read /var/log/cloud-init-output.log on the host."


class HostCheck(Check):
    pace = CLOUD_API
    once = True

    target: dict[str, Any]
    is_jump: bool

    def run(self) -> Status:
        try:
            with connect(self.target, self.gate.access) as shell:
                self.target["hostKey"] = shell.host_key
                if self.is_jump:
                    status: Status = Ready(f"{shell.address} answers")
                else:
                    asked = shell.run("sh", "-c", _ASK_CLOUD_INIT)
                    status = boot_status(shell.address, asked.output, asked.errors, self.gate.warn)
        except SshError as error:
            return error.status
        return Ready(status.seen, {"hostKey": self.target["hostKey"]}) if isinstance(status, Ready) else status


def boot_status(address: str, output: str, errors: str, warn: Callable[[str], None]) -> Status:
    """From what `cloud-init status` and systemd printed."""
    said = dict(re.findall(r"(?m)^(status|extended_status|system): (.+?)\s*$", output))
    if "status" not in said:
        advice = "Give `ssh.user` the right to `sudo` without a password, or sign in as root."
        return Waiting(f"cannot run commands as root on {address}", errors.strip()[-300:], advice)
    # `status` is `error` from the first error on, also while later stages still run.
    state = "running" if said.get("extended_status", "").endswith("running") else said["status"]
    if state.startswith("error"):
        # It may be years old. If firstup's own user data failed, the node's step installs the packages over SSH.
        warn(f"cloud-init reports an error in the last boot of {address}, and firstup carries on. {_SEE_LOG}")
    never_starts = state.startswith("not") and said.get("system") in ("running", "degraded")
    if state.startswith("error") or state.endswith(("done", "disabled")) or never_starts:
        return Ready(f"{address} has booted")
    return Waiting(f"cloud-init is {state} on {address}", "It may be waiting for a package mirror.", _SEE_LOG)
