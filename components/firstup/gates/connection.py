"""What the gates on a Kubernetes API share."""

import functools
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from firstup._support.status import Failed, Ready, Status
from firstup.gates.base import Check, GateKind
from firstup.gates.cloud import clouds_in
from firstup.gates.loop import KUBERNETES, Changes
from firstup.kube.client import KubeClient
from firstup.kube.faults import ApiFault, fault_status
from firstup.kube.login import Login, kubeconfig_login

_ASK_EVERY_SECONDS = 10

GONE_IS_FATAL = Failed(
    "the cloud's API says that the cluster no longer exists",
    "It was deleted outside this stack.",
    "Run `PULUMI_K8S_DELETE_UNREACHABLE=true pulumi refresh` to drop it and its objects from the state.",
)
# The provider's preview sends new objects to the cluster as dry runs, and so to its webhooks.
DEAD_WEBHOOK_HINT = "If a webhook that is down fails the preview, add `--skip-preview`."
GONE_IS_DONE = Ready("the cloud's API says that the cluster no longer exists")


def client_for(access: Mapping[str, Any]) -> KubeClient:
    def login() -> Login:
        of_cloud = [] if "kubeconfig" in access else clouds_in(access)
        own = next(filter(None, (cloud.login() for cloud in of_cloud)), None)
        return own or kubeconfig_login(access.get("kubeconfig") or "", access.get("context"))

    return KubeClient(login)


class Connection:
    """One connection to a cluster, which turns a failed request into a verdict."""

    def __init__(self, access: Mapping[str, Any]) -> None:
        self._access, self._client = access, client_for(access)
        self._ask_cloud_at = 0.0

    @property
    def watches(self) -> Changes:
        return self._client.watches

    def ask(self, observe: Callable[[KubeClient], Status], if_gone: Status = GONE_IS_FATAL) -> Status:
        try:
            return observe(self._client)
        except ApiFault as fault:
            # Silence proves nothing: only the cloud can say that a cluster is gone.
            if fault.kind in ("name", "connection", "certificate") and time.monotonic() >= self._ask_cloud_at:
                self._ask_cloud_at = time.monotonic() + _ASK_EVERY_SECONDS
                if any(cloud.is_gone() for cloud in clouds_in(self._access)):
                    return if_gone
            return fault_status(fault)

    def close(self) -> None:
        self._client.close()


class OnCluster(GateKind):
    """For a gate whose `access` leads to a Kubernetes API."""

    @functools.cached_property
    def connection(self) -> Connection:
        return Connection(self.gate.access)

    def close(self) -> None:
        if "connection" in vars(self):
            self.connection.close()


class KubernetesCheck(OnCluster, Check):
    def run(self) -> Status:
        return self.connection.ask(self.observe)

    @abstractmethod
    def observe(self, client: KubeClient) -> Status: ...


def changes_for(gate: GateKind) -> Changes | None:
    """A gate with a slower pace also asks a cloud, of which no watch tells."""
    return gate.connection.watches if isinstance(gate, KubernetesCheck) and gate.pace is KUBERNETES else None
