"""A provider's link to its cluster. It is tested once, and a failure stands for the whole run."""

import contextlib
import re
from collections.abc import Iterator

from firstup_sandbox.kube.client import UNKNOWN_KIND, KubeError
from firstup_sandbox.plugins.invented import INERT_DOMAIN
from firstup_sandbox.plugins.kubernetes import hazards
from firstup_sandbox.plugins.kubernetes.kubeconfig import UserClient, find_target
from firstup_sandbox.plugins.provider import Call, Launch, ProviderError
from firstup_sandbox.plugins.values import Properties


class Connection:
    def __init__(self, launch: Launch, config: Properties) -> None:
        self.launch = launch
        self.namespace: str | None = config.get("namespace")
        self.is_inert = False
        """The kubeconfig came from a cluster type that the sandbox does not model."""
        self._config = config
        self.client: UserClient | None = None
        """None if the cluster could not be reached."""
        self._failure = ""
        try:
            target = find_target(launch, config)
            self.namespace = self.namespace or target.namespace
            self.is_inert = INERT_DOMAIN in target.cluster.get("server", "")
            if not self.is_inert:
                client = UserClient(launch, target)
                client.request("GET", "/api")
                self.client = client
        except KubeError as error:
            self._failure = str(error)

    def is_on(self, setting: str) -> bool:
        variable = "PULUMI_K8S_" + re.sub(r"(?=[A-Z])", "_", setting).upper().replace("CONFIG_MAP", "CONFIGMAP")
        return str(self._config.get(setting, self.launch.environment.get(variable))).lower() == "true"

    def is_abandoned(self) -> bool:
        return self.client is None and self.is_on("deleteUnreachable")

    def require(self, call: Call) -> UserClient:
        if self.client is None:
            self.note(call, "refused", "api-unreachable", self._failure)
            raise ProviderError(
                "configured Kubernetes cluster is unreachable: "
                f"unable to load schema information from the API server: {self._failure}"
            )
        return self.client

    def note(self, call: Call, event: str, hazard: str, reason: str) -> None:
        hazards.note(self.launch.world, call, event, hazard, reason)

    @contextlib.contextmanager
    def refusals(self, call: Call) -> Iterator[None]:
        try:
            yield
        except KubeError as error:
            reason = "its kind does not exist" if error.status == UNKNOWN_KIND else f"the API answered {error.status}"
            hazards.note_refusal(self.launch.world, call, str(error), reason)
            raise ProviderError(str(error)) from error
