"""Reads the workloads and APIServices that a Helm release holds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import yaml

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup.gates.connection import DEAD_WEBHOOK_HINT, KubernetesCheck
from firstup.kube import releases
from firstup.kube.client import KubeClient
from firstup.kube.conditions import condition_status
from firstup.kube.objects import HELM_RELEASE, WORKLOAD_KINDS, Ref
from firstup.kube.workloads import Wanted, WorkloadObserver

Observer = Callable[[KubeClient], Status]


class ReleaseCheck(KubernetesCheck):
    hint = DEAD_WEBHOOK_HINT

    namespace: str
    name: str
    daemon_sets: bool

    def __post_init__(self) -> None:
        self._release = Ref(*HELM_RELEASE, self.namespace, self.name)
        self._pending: list[tuple[Ref, Observer]] | None = None

    def observe(self, client: KubeClient) -> Status:
        if self._pending is None:
            if (manifest := releases.deployed_manifest(client, self._release)) is None:
                return Failed(
                    f"Helm has no deployed {self._release.title}",
                    "It was uninstalled outside this stack.",
                    "Run `pulumi refresh`, so that the next `up` installs it.",
                )
            self._pending = self._awaited(manifest)
        while self._pending:
            ref, observe = self._pending[0]
            if isinstance(status := observe(client), Waiting | Failed):
                return status if ref.title in status.seen else replace(status, seen=f"{ref.title}: {status.seen}")
            self._pending.pop(0)
        return Ready("its workloads and APIServices are available")

    def _awaited(self, manifest: str) -> list[tuple[Ref, Observer]]:
        """Workloads first, since a stuck pod explains an API that does not answer."""
        try:
            held = releases.objects_in(manifest, self._release.namespace)
        except yaml.YAMLError:  # Its message would quote the line, which may be a Secret's.
            self.gate.warn(f"The manifest of {self._release.title} cannot be read, so nothing in it is waited for.")
            return []
        kinds = [kind for kind in WORKLOAD_KINDS if kind != "DaemonSet" or self.daemon_sets]
        workloads = [ref for ref in held if ref.group == "apps" and ref.kind in kinds]
        apis = [ref._replace(namespace="") for ref in held if ref[:2] == ("apiregistration.k8s.io", "APIService")]
        return [
            *((ref, WorkloadObserver(self._wanted(ref))) for ref in workloads),
            *((ref, partial(_api_status, ref)) for ref in apis),
        ]

    def _wanted(self, ref: Ref) -> Wanted:
        # A chart may ship a workload that is scaled to zero, or a DaemonSet for nodes that come later.
        return Wanted(ref.kind, ref.namespace, ref.name, allow_zero=True, configured_at=self.gate.configured_at)


def _api_status(api: Ref, client: KubeClient) -> Status:
    found = client.find(f"/apis/apiregistration.k8s.io/v1/apiservices/{api.name}")
    return condition_status(api.title, found, "Available", "True")
