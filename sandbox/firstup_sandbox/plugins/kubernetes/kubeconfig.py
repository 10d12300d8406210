"""Finds the cluster and the credentials that a provider's settings name."""

import base64
import json
import ssl
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from firstup_sandbox.kube.client import UNREACHABLE, KubeClient, KubeError, Object
from firstup_sandbox.kube.kubeconfig import one_context
from firstup_sandbox.plugins.provider import Launch
from firstup_sandbox.plugins.values import Properties

_RENEW_REAL_SECONDS = 300


@dataclass(frozen=True, repr=False)
class Target:
    cluster: Object
    user: Object
    namespace: str | None


def find_target(launch: Launch, config: Properties) -> Target:
    """With no kubeconfig, the ambient one is used. No error quotes the kubeconfig, which may hold a token."""
    home = launch.environment.get("HOME", "")
    source = config.get("kubeconfig") or launch.environment.get("KUBECONFIG") or f"{home}/.kube/config"
    try:
        parsed = source if isinstance(source, dict) else yaml.safe_load(source)
        if isinstance(parsed, str):
            parsed = yaml.safe_load((launch.cwd / source.replace("~", home, 1)).read_text())

        def named(kind: str, name: str) -> Object:
            return dict({entry["name"]: entry[kind] for entry in parsed[f"{kind}s"]}[name])

        context = named("context", config.get("context") or parsed["current-context"])
        cluster = named("cluster", config.get("cluster") or context["cluster"])
        return Target(cluster, named("user", context["user"]) if context.get("user") else {}, context.get("namespace"))
    except OSError:
        raise KubeError(UNREACHABLE, "no kubeconfig was given, or its file does not exist") from None
    except (yaml.YAMLError, KeyError, TypeError):
        raise KubeError(UNREACHABLE, "the kubeconfig is malformed, or lacks its context, cluster or user") from None


class UserClient(KubeClient):
    def __init__(self, launch: Launch, target: Target) -> None:
        super().__init__(target.cluster.get("server", ""), _tls(target), self._current_token)
        self._launch = launch
        self._login: Object | None = target.user.get("exec")
        self._cached: str | None = target.user.get("token")
        self._lock = threading.Lock()
        self._target = target
        self._logged_in_at = 0.0

    def kubeconfig(self) -> Object:
        """For another program."""
        user = {key: value for key, value in self._target.user.items() if key != "exec"}
        return one_context("target", self._target.cluster, {**user, "token": self._current_token()})

    def _current_token(self) -> str | None:
        with self._lock:
            if self._login and (self._cached is None or time.monotonic() - self._logged_in_at > _RENEW_REAL_SECONDS):
                with self._launch.world.clock.working():
                    self._cached = self._log_in(self._login)
                    self._logged_in_at = time.monotonic()
            return self._cached

    def _log_in(self, login: Object) -> str:
        command = login["command"]
        request = {"apiVersion": login.get("apiVersion"), "kind": "ExecCredential", "spec": {"interactive": False}}
        environment = {
            **self._launch.environment,
            **{variable["name"]: variable["value"] for variable in login.get("env") or []},
            "KUBERNETES_EXEC_INFO": json.dumps(request),
        }
        try:
            done = subprocess.run(
                [command, *(login.get("args") or [])],
                env=environment,
                cwd=self._launch.cwd,
                capture_output=True,
                text=True,
            )
        except OSError:
            raise KubeError(UNREACHABLE, f"getting credentials: exec: executable {command} not found") from None
        if done.returncode:
            raise KubeError(UNREACHABLE, f"getting credentials: exec: {command} failed: {done.stderr.strip()}")
        try:
            return str(json.loads(done.stdout)["status"]["token"])
        except (ValueError, KeyError, TypeError):
            raise KubeError(UNREACHABLE, f"getting credentials: {command} printed no ExecCredential") from None


def _tls(target: Target) -> ssl.SSLContext:
    def pem(section: Object, key: str) -> str:
        if data := section.get(f"{key}-data"):
            return base64.b64decode(data).decode()
        return Path(section[key]).read_text() if section.get(key) else ""

    try:
        context = ssl.create_default_context(cadata=pem(target.cluster, "certificate-authority") or None)
        if certificate := pem(target.user, "client-certificate"):
            with tempfile.NamedTemporaryFile("w") as file:
                file.write(f"{certificate}\n{pem(target.user, 'client-key')}")
                file.flush()
                context.load_cert_chain(file.name)
    except (OSError, ValueError):
        raise KubeError(UNREACHABLE, "the kubeconfig holds a certificate or key that cannot be read") from None
    return context
