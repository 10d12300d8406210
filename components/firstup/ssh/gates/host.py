"""The gate on first contact with a host: it pins the host's key, and waits until the host has booted."""

import re
from typing import Any

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup.gates.base import Check
from firstup.gates.loop import CLOUD_API
from firstup.ssh.client import SshError, connect

_ASK_CLOUD_INIT = 'if command -v cloud-init > /dev/null; then cloud-init status; else echo "status: disabled"; fi'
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
                    status = boot_status(shell.address, asked.output, asked.errors)
        except SshError as error:
            return error.status
        return Ready(status.seen, {"hostKey": self.target["hostKey"]}) if isinstance(status, Ready) else status


def boot_status(address: str, output: str, errors: str) -> Status:
    """From what `cloud-init status` printed."""
    said = re.search(r"(?m)^status: (.+)$", output)
    if not said:
        advice = "Give `ssh.user` the right to `sudo` without a password, or sign in as root."
        return Waiting(f"cannot run commands as root on {address}", errors.strip()[-300:], advice)
    state = said[1].strip()
    if state.startswith("error"):
        return Failed(f"cloud-init failed on {address}", advice=f"{_SEE_LOG} Fix the cause, and replace the host.")
    if state.endswith(("done", "disabled")):
        return Ready(f"{address} has booted")
    return Waiting(f"cloud-init is {state} on {address}", "It may be waiting for a package mirror.", _SEE_LOG)
