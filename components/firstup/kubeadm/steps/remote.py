"""A cluster's hosts as the steps see them."""

import contextlib
import re
import secrets
from collections.abc import Callable, Generator, Mapping
from typing import Any

from firstup._support.status import Failed, Status, Waiting
from firstup.gates.base import Condition, GateKind, GateRun, Guard
from firstup.gates.loop import CLOUD_API
from firstup.kubeadm.config import API_PORT
from firstup.kubeadm.scripts import script
from firstup.kubeadm.steps.host_state import HostState, foreign_claim
from firstup.ssh.client import Result, Shell, SshError, connect

ADMIN_CONFIG = "/etc/kubernetes/admin.conf"
FACTS = "/var/lib/firstup"
_SECRETS = re.compile(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b|\b[0-9a-f]{64}\b")


Data = Mapping[str, Any]

Steps = Generator[Status, None, None]


class StepError(SshError):
    """A command failed. If its status is `Waiting`, the step starts again from the top."""


def redacted(text: str) -> str:
    """Without join tokens and certificate keys."""
    return _SECRETS.sub("[hidden]", text.strip())


class Host:
    def __init__(self, shell: Shell, node: Data) -> None:
        self.shell, self.name, self.address = shell, str(node["name"]), str(node["address"])

    def run(self, *words: str, stdin: str = "", timeout: float | None = 120) -> str:
        """A command that may fail for a while, such as a call to the API."""
        done = self.shell.run(*words, stdin=stdin, timeout=timeout)
        if done.status:
            seen = f"`{words[0]}` fails on {self.name}"
            raise StepError(Waiting(seen, redacted(done.errors)[-600:], "Check the control plane's pods there."))
        return done.output

    def script(self, name: str, *arguments: str, stdin: str = "", timeout: float | None = None) -> Result:
        return self.shell.run("sh", "-c", script(name), name, *arguments, stdin=stdin, timeout=timeout)

    def require(self, what: str, name: str, *arguments: str, stdin: str = "", with_logs: bool = False) -> None:
        """A script whose failure waiting will not fix."""
        done = self.script(name, *arguments, stdin=stdin)
        if done.status:
            told = self.script("logs", timeout=60).output if with_logs else (done.output + done.errors)[-1500:]
            raise StepError(Failed(f"{what} failed on {self.name}", redacted(told)))

    def write(self, path: str, text: str) -> None:
        self.require(f"writing {path}", "write", path, stdin=text)

    def note(self, fact: str, text: str) -> None:
        """For `state` to find."""
        self.write(f"{FACTS}/{fact}", text)

    def state(self) -> HostState:
        done = self.script("state", timeout=60)
        if done.status:  # Never to be taken for an empty host.
            raise StepError(Waiting(f"cannot look at {self.name}", done.errors.strip(), "Check `ssh.user`'s sudo."))
        return HostState.parse(done.output)

    def kubectl(self, *words: str, stdin: str = "", timeout: float = 120) -> str:
        """On a controller, against its own API server: that needs neither DNS nor the balancer."""
        own = f"--kubeconfig={ADMIN_CONFIG}", f"--server=https://{self.address}:{API_PORT}"
        return self.run("kubectl", *own, *words, stdin=stdin, timeout=timeout)


class Hosts(contextlib.ExitStack):
    """The connections of one attempt at a step."""

    def __init__(self, gate: GateRun) -> None:
        super().__init__()
        self.gate = gate

    def open(self, node: Data) -> Host:
        return Host(self.enter_context(connect(node["ssh"], self.gate.access)), node)

    def find_controller(self) -> tuple[Host | None, list[Waiting | Failed]]:
        """A working one of `condition.controllers`; else why each of those that might have the cluster is of no use."""
        unknown: list[Waiting | Failed] = []
        stack = self.gate.condition.get("stack")
        for node in self.gate.condition["controllers"]:
            try:
                host = self.open(node)
                state = host.state()
                if stack and not state.is_open_to(stack):
                    raise StepError(foreign_claim(host.name, state))
                if state.is_member_of(self.gate.condition["settings"]["host"]):
                    host.kubectl("get", "--raw=/readyz", "--request-timeout=10s")
                    return host, []
                if state.busy:
                    unknown.append(Waiting(f"kubeadm is still running on {host.name}"))
            except SshError as error:
                unknown.append(error.status)
        return None, unknown

    def controller(self) -> Host:
        host, unknown = self.find_controller()
        if host is None:
            raise StepError(unknown[0] if unknown else Failed("no controller has the cluster"))
        return host


class OverSsh(GateKind):
    """Each poll takes one step, which first says what it is about to do. After a passing fault it all starts again."""

    pace = CLOUD_API

    def __post_init__(self) -> None:
        self._running: Steps | None = None

    def run_steps(self, steps: Callable[[Hosts], Steps]) -> Status:
        def attempts() -> Steps:
            while True:
                try:
                    with Hosts(self.gate) as hosts:
                        yield from steps(hosts)
                except SshError as error:
                    yield error.status

        self._running = self._running or attempts()
        return next(self._running)

    def close(self) -> None:
        # At a deadline or on Ctrl-C, a step may still be running in the loop's thread.
        with contextlib.suppress(ValueError):
            if self._running:
                self._running.close()


class WithId(Guard):
    @classmethod
    def to_store(cls, gate: GateRun) -> Condition:
        """The ID tells a gate from the one that it replaces."""
        return {**gate.condition, "id": (gate.previous or {}).get("id") or secrets.token_hex(8)}
