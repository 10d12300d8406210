"""The resources by which a program gets to its hosts."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import pulumi

from firstup._pulumi.edges import child_of
from firstup.errors import FirstupError
from firstup.gates.resource import Gate
from firstup.gates.skipping import SKIP_VARIABLE
from firstup.ssh.args import JumpHostArgs, SshArgs
from firstup.ssh.gates.host import HostCheck
from firstup.ssh.gates.key import KeyStep


def new_private_key(name: str, parent: pulumi.Resource) -> pulumi.Output[str]:
    """Made once, and kept as a secret in the stack's state."""
    opts = pulumi.ResourceOptions(parent=parent, additional_secret_outputs=["found"])
    gate = Gate(name, kind=KeyStep, condition={"cluster": name}, opts=opts)
    return pulumi.Output.secret(found_by(gate, "privateKey", "makes the SSH key"))


class Login:
    """One user and key for all hosts, perhaps through a jump host."""

    def __init__(self, args: SshArgs, private_key: pulumi.Input[str] | None, timeout: timedelta | None) -> None:
        self._user, self._timeout = args.user, timeout
        self._jump: Mapping[str, Any] | None = None
        jump_key = (args.jump.private_key if args.jump else None) or private_key
        self.access = {"privateKey": private_key, "jumpPrivateKey": jump_key}

    def go_through(self, name: str, jump: JumpHostArgs, machine: pulumi.Input[str], parent: pulumi.Resource) -> None:
        target = {"address": jump.address, "port": jump.port, "user": jump.user or self._user, "hostKey": jump.host_key}
        self._jump = self._pin(f"{name}-ssh-jump", target, machine, child_of(parent), is_jump=True)

    def reach(
        self, name: str, target: Mapping[str, Any], machine: pulumi.Input[str], opts: pulumi.ResourceOptions
    ) -> dict[str, Any]:
        """`target` with its key pinned. Whatever takes it waits until the host has booted."""
        whole = {**target, "user": self._user, "jump": self._jump}
        return self._pin(f"{name}-ssh", whole, machine, opts, is_jump=False)

    def _pin(
        self,
        name: str,
        target: Mapping[str, Any],
        machine: pulumi.Input[str],
        opts: pulumi.ResourceOptions,
        *,
        is_jump: bool,
    ) -> dict[str, Any]:
        # The pin is taken again only for another machine, or for a key that the user states.
        pinned_for = pulumi.Output.concat(machine, " ", target.get("hostKey") or "")
        gate = Gate(
            name,
            kind=HostCheck,
            condition={"cluster": pinned_for, "target": target, "isJump": is_jump},
            access={"privateKey": self.access["jumpPrivateKey"]} if is_jump else self.access,
            timeout=self._timeout,
            opts=opts,
        )
        return {**target, "hostKey": found_by(gate, "hostKey", "pins the host's key")}


def found_by(gate: Gate, key: str, deed: str) -> pulumi.Output[str]:
    """What a gate has found, which it has not if its first run was skipped."""

    def pick(found: Mapping[str, str] | None) -> str:
        if not found or key not in found:
            name = gate.pulumi_resource_name
            raise FirstupError(f"{name} cannot be skipped the first time: it {deed}. Take it out of {SKIP_VARIABLE}.")
        return found[key]

    return gate.found.apply(pick)
