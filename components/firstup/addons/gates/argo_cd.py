"""Keeps what Argo CD has deployed when its root application leaves a cluster that stays."""

from firstup._support.status import Ready, Status
from firstup.gates.base import Cleanup
from firstup.gates.connection import GONE_IS_DONE, OnCluster
from firstup.kube.client import KubeClient

CASCADE = "resources-finalizer.argocd.argoproj.io"


class KeepApplications(OnCluster, Cleanup):
    resumed_by = "up"

    namespace: str
    name: str

    def clean_up(self) -> Status:
        return self.connection.ask(self._remove_finalizer, GONE_IS_DONE)

    def _remove_finalizer(self, client: KubeClient) -> Status:
        path = f"/apis/argoproj.io/v1alpha1/namespaces/{self.namespace}/applications/{self.name}"
        finalizers = (client.find(path) or {}).get("metadata", {}).get("finalizers") or []
        if CASCADE in finalizers:
            client.patch(path, {"metadata": {"finalizers": [name for name in finalizers if name != CASCADE]}})
        return Ready("what the application deployed stays")
