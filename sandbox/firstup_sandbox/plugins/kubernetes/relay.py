"""What the real Kubernetes plugin needs of the sandbox: its charts served, and its failures noted as hazards."""

import json
import re
from typing import Any

from pulumi.runtime.proto import provider_pb2 as pb

from firstup_sandbox.plugins.helm.charts import as_release_inputs, register_chart
from firstup_sandbox.plugins.inert import InertProvider
from firstup_sandbox.plugins.invented import INERT_DOMAIN
from firstup_sandbox.plugins.kubernetes import hazards
from firstup_sandbox.plugins.provider import Call
from firstup_sandbox.plugins.relay import Relay
from firstup_sandbox.plugins.servicer import Servicer
from firstup_sandbox.plugins.values import decode

_HELM = "kubernetes:helm"
_UNREACHABLE = re.compile("cluster is unreachable|unreachable cluster|cluster unreachable")
_TIMED_OUT = re.compile("timed out|context deadline exceeded")


class KubernetesRelay(Relay):
    _inert: Any = None
    """Answers in the plugin's place if the kubeconfig came from a cluster type that the sandbox does not model."""

    def service(self, details: Any) -> Any:
        if self._inert and not details.method.endswith("/Invoke") and (handler := self._inert.service(details)):
            return handler
        return super().service(details)

    def pass_on(self, method: str, payload: bytes, context: Any) -> bytes:
        settings = decode(pb.ConfigureRequest.FromString(payload).args) if method.endswith("/Configure") else {}
        if INERT_DOMAIN not in str(settings.get("kubeconfig")):
            return super().pass_on(method, payload, context)
        self._inert = Servicer(InertProvider(self.launch), self._step_delays).rpc_handler()
        # In this mode the plugin's functions render charts and YAML with no cluster.
        request, folder = pb.ConfigureRequest.FromString(payload), str(self.launch.world.settings.folder("rendered"))
        request.variables.clear()
        request.variables["kubernetes:config:renderYamlToDirectory"] = folder
        request.args.Clear()
        request.args["renderYamlToDirectory"] = folder
        super().pass_on(method, request.SerializeToString(), context)
        # Not the plugin's own answer, since only without `acceptSecrets` does the engine keep inert outputs secret.
        return bytes(pb.ConfigureResponse(supportsPreview=True).SerializeToString())

    def before(self, request: Any) -> None:
        match request:
            case pb.CheckRequest() if Call(request.urn).type.startswith(_HELM):
                register_chart(self.launch, decode(request.news))
            case pb.ConstructRequest() if request.type.startswith(_HELM):
                register_chart(self.launch, decode(request.inputs))
            case pb.InvokeRequest() if request.tok.startswith(_HELM):
                register_chart(self.launch, as_release_inputs(json.loads(decode(request.args).get("jsonOpts", "{}"))))

    def failed(self, request: Any, message: str) -> None:
        is_change = isinstance(request, pb.CreateRequest | pb.UpdateRequest) and not request.preview
        if not (is_change or isinstance(request, pb.DeleteRequest | pb.ReadRequest)):
            return
        world, call = self.launch.world, Call(request.urn)
        if _UNREACHABLE.search(message):
            hazards.note(world, call, "refused", "api-unreachable", "the plugin could not reach the cluster")
        elif _TIMED_OUT.search(message) and "failed calling webhook" not in message:
            if is_change:
                hazards.note(world, call, "timed-out", "object-not-ready", "it was not ready at the plugin's deadline")
            else:
                hazards.note(world, call, "timed-out", "finalizer-stuck", "it was still there at the plugin's deadline")
        elif "cancel" not in message:
            hazards.note_refusal(world, call, message, "the plugin failed")
