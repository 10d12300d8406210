"""How a pod's containers end. None runs, so that is read from their commands."""

import re
from collections.abc import Callable
from pathlib import PurePath

from firstup_sandbox.kube.client import KubeClient, KubeError, Object

_CHECKS_API_FOR_SECONDS = 60
_ISSUER = {"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "spec": {"selfSigned": {}}}


class Containers:
    def __init__(self, client: KubeClient, now: Callable[[], float]) -> None:
        self._client = client
        self._now = now
        self._checking_since: dict[str, float] = {}

    def exit_code(self, pod: Object) -> int | None:
        """0 unless a container fails. None while that is still open."""
        for container in [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]:
            words = [*container.get("command", []), *container.get("args", [])]
            if words[:2] == ["check", "api"]:
                return self._check_cert_manager(pod)
            if code := stated_exit_code(words):
                return code
        return 0

    def _check_cert_manager(self, pod: Object) -> int | None:
        """Its chart's hook tries the webhook with a dry run, for a minute."""
        uid, metadata = pod["metadata"]["uid"], {"name": "check", "namespace": pod["metadata"]["namespace"]}
        try:
            self._client.apply({**_ISSUER, "metadata": metadata}, "startupapicheck", dry_run=True)
        except KubeError:
            if self._now() - self._checking_since.setdefault(uid, self._now()) < _CHECKS_API_FOR_SECONDS:
                return None
            del self._checking_since[uid]
            return 1
        return 0


def stated_exit_code(command: list[str]) -> int:
    """Not 0 for `false`, or for a shell script whose only way out is a last `false` or `exit N`."""
    if len(command) > 2 and command[0].endswith("sh") and re.fullmatch(r"-\w*c\w*", command[-2]):
        *earlier, last = re.split(r"[;\n]|&&(?=\s*exit\b)", command[-1].strip().rstrip(";"))
        if any(re.search(r"\b(exit|exec|while|until|test)\b|\[", statement) for statement in earlier):
            return 0
        command = last.split()
    match command:
        case ["exit", code] if code.isdigit():
            return int(code)
        case [program] if PurePath(program).name == "false":
            return 1
    return 0
