"""The Kubernetes provider, and when a change to its settings means another cluster."""

import json

from firstup_sandbox.kube.client import KubeError, Object
from firstup_sandbox.plugins.helm.charts import render
from firstup_sandbox.plugins.helm.releases import RELEASE, Releases
from firstup_sandbox.plugins.inert import Inert
from firstup_sandbox.plugins.kubernetes.connection import Connection
from firstup_sandbox.plugins.kubernetes.kubeconfig import find_target
from firstup_sandbox.plugins.kubernetes.objects import Objects
from firstup_sandbox.plugins.provider import USE_REAL_PLUGIN, Difference, Handler, Provider, ProviderError
from firstup_sandbox.plugins.values import Properties, changed_keys, has_unknown

_NAMES_THE_CLUSTER = ("kubeconfig", "context", "cluster")
_IDENTIFIER = "clusterIdentifier"


class KubernetesProvider(Provider):
    _connection: Connection

    def diff_config(self, old: Properties, new: Properties) -> Difference:
        changed = changed_keys(old, new)
        if _IDENTIFIER in old and _IDENTIFIER in new:
            return Difference(changed, [_IDENTIFIER] if _IDENTIFIER in changed else [])
        replaces = [key for key in _NAMES_THE_CLUSTER if has_unknown(new.get(key))]
        if not replaces and self._cluster(old) != self._cluster(new):
            replaces = [key for key in _NAMES_THE_CLUSTER if key in changed]
        return Difference(changed, replaces + [key for key in changed if key == "renderYamlToDirectory"])

    def configure(self, config: Properties) -> None:
        self._connection = Connection(self.launch, config)

    def handler(self, resource_type: str) -> Handler:
        if self._connection.is_inert:
            return Inert(self.launch)
        return Releases(self._connection) if resource_type == RELEASE else Objects(self._connection)

    def invoke(self, token: str, arguments: Properties) -> Properties:
        if token != "kubernetes:helm:template":
            raise ProviderError(f"The sandbox does not model the function {token}. {USE_REAL_PLUGIN}")
        client = self._connection.client
        version = client.request("GET", "/version")["gitVersion"] if client else None
        return {"result": render(self.launch, json.loads(arguments["jsonOpts"]), version)}

    def _cluster(self, config: Properties) -> Object | None:
        try:
            return find_target(self.launch, config).cluster
        except KubeError:
            return None
