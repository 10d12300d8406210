"""Passes the engine's calls on to a real plugin as they are, so that holds, the clock and the journal apply to it."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import grpc
from pulumi.runtime.proto import plugin_pb2
from pulumi.runtime.proto import provider_pb2 as pb

from firstup_sandbox.kube import restarts
from firstup_sandbox.plugins.provider import Launch
from firstup_sandbox.plugins.servicer import MAX_MESSAGE_BYTES, step_of
from firstup_sandbox.plugins.step_delays import StepDelays

_REQUESTS: dict[str, Any] = {
    "Configure": pb.ConfigureRequest,
    "Invoke": pb.InvokeRequest,
    "Construct": pb.ConstructRequest,
    "Check": pb.CheckRequest,
    "Create": pb.CreateRequest,
    "Read": pb.ReadRequest,
    "Update": pb.UpdateRequest,
    "Delete": pb.DeleteRequest,
}
# A plugin does not say when it has done its work and begins to wait for the cloud. A call that lasts longer is waiting.
_WORKS_FOR_REAL_SECONDS = 2


class Relay:
    def __init__(self, launch: Launch, port: int, step_delays: StepDelays) -> None:
        self.launch = launch
        self._step_delays = step_delays
        options = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES), ("grpc.enable_http_proxy", 0)]
        self.channel = grpc.insecure_channel(f"127.0.0.1:{port}", options)

    def service(self, details: Any) -> Any:
        """gRPC asks this for each call's handler."""
        return grpc.unary_unary_rpc_method_handler(partial(self.pass_on, details.method))

    def before(self, request: Any) -> None:
        """Sees each request that names a resource, a function or the provider's settings."""

    def failed(self, request: Any, message: str) -> None:
        """Sees the real plugin's refusal of such a request."""

    def pass_on(self, method: str, payload: bytes, context: Any) -> bytes:
        verb, clock = method.rpartition("/")[2], self.launch.world.clock
        if verb == "GetPluginInfo" and self.launch.version:
            # It stands where the SDK's version should, and the run's first line has said which it is.
            return bytes(plugin_pb2.PluginInfo(version=self.launch.version).SerializeToString())
        request = _REQUESTS[verb].FromString(payload) if verb in _REQUESTS else None
        # A component's call lasts until its children are made, and they are the steps.
        is_step = verb not in ("Construct", "Call")
        clock.expect_engine()
        try:
            with clock.working(), self._step_delays.call(step_of(request)) if is_step else contextlib.nullcontext():
                self.before(request)
                with restarts.no_restart():
                    return self._result(self.channel.unary_unary(method).future(payload), context.add_callback)
        except grpc.RpcError as error:
            self.failed(request, error.details() or "")
            context.set_trailing_metadata(error.trailing_metadata())  # It holds the state of what was partly made.
            context.abort(error.code(), error.details())
            raise
        finally:
            clock.expect_engine()

    def _result(self, call: Any, when_caller_leaves: Callable[[Any], object]) -> bytes:
        when_caller_leaves(call.cancel)
        with contextlib.suppress(grpc.FutureTimeoutError):
            return bytes(call.result(_WORKS_FOR_REAL_SECONDS))
        with self.launch.world.clock.waiting():
            return bytes(call.result())
