"""Pulumi's provider protocol, over a `Provider`."""

import json
from collections.abc import Callable
from typing import Any

import grpc
from google.protobuf import any_pb2, empty_pb2
from google.rpc import status_pb2
from pulumi.runtime.proto import plugin_pb2
from pulumi.runtime.proto import provider_pb2 as pb

from firstup_sandbox.plugins.provider import (
    USE_REAL_PLUGIN,
    Call,
    Difference,
    PartlyCreatedError,
    Provider,
    ProviderError,
)
from firstup_sandbox.plugins.schema import schema_for
from firstup_sandbox.plugins.step_delays import StepDelays
from firstup_sandbox.plugins.values import decode, encode

MAX_MESSAGE_BYTES = 400 * 1024 * 1024


class Servicer:
    def __init__(self, provider: Provider, step_delays: StepDelays) -> None:
        self._provider = provider
        self._step_delays = step_delays

    def rpc_handler(self) -> Any:
        """Methods left out answer UNIMPLEMENTED, which the engine expects of older plugins."""
        methods: dict[str, tuple[Any, Callable[[Any], Any]]] = {
            "GetPluginInfo": (empty_pb2.Empty, lambda _: plugin_pb2.PluginInfo(version=self._provider.launch.version)),
            "GetSchema": (pb.GetSchemaRequest, self._schema),
            "CheckConfig": (pb.CheckRequest, self._check_config),
            "DiffConfig": (pb.DiffRequest, self._diff_config),
            "Configure": (pb.ConfigureRequest, self._configure),
            "Invoke": (pb.InvokeRequest, self._invoke),
            "Check": (pb.CheckRequest, self._check),
            "Diff": (pb.DiffRequest, self._diff),
            "Create": (pb.CreateRequest, self._create),
            "Read": (pb.ReadRequest, self._read),
            "Update": (pb.UpdateRequest, self._update),
            "Delete": (pb.DeleteRequest, self._delete),
            "Construct": (pb.ConstructRequest, self._construct),
            "Cancel": (empty_pb2.Empty, self._cancel),
        }
        handlers = {
            name: grpc.unary_unary_rpc_method_handler(
                self._guarded(method), request.FromString, lambda reply: reply.SerializeToString()
            )
            for name, (request, method) in methods.items()
        }
        return grpc.method_handlers_generic_handler("pulumirpc.ResourceProvider", handlers)

    def _guarded(self, method: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
        def guarded(request: Any, context: Any) -> Any:
            clock = self._provider.launch.world.clock
            clock.expect_engine()
            try:
                with clock.working(), self._step_delays.call(step_of(request)):
                    return method(request)
            except PartlyCreatedError as error:
                context.set_trailing_metadata([("grpc-status-details-bin", _partial_state(error, request))])
                context.abort(grpc.StatusCode.UNKNOWN, str(error))
            except ProviderError as error:
                context.abort(grpc.StatusCode.UNKNOWN, str(error))
            finally:
                clock.expect_engine()

        return guarded

    def _schema(self, _: pb.GetSchemaRequest) -> pb.GetSchemaResponse:
        launch = self._provider.launch
        return pb.GetSchemaResponse(schema=json.dumps(schema_for(launch.name, launch.sdk, launch.cwd)))

    def _check_config(self, request: pb.CheckRequest) -> pb.CheckResponse:
        return pb.CheckResponse(inputs=encode(self._provider.check_config(decode(request.news))))

    def _diff_config(self, request: pb.DiffRequest) -> pb.DiffResponse:
        old = decode(request.old_inputs) or decode(request.olds)
        return _diff_response(self._provider.diff_config(old, decode(request.news)))

    def _configure(self, request: pb.ConfigureRequest) -> pb.ConfigureResponse:
        self._provider.configure(decode(request.args))
        # Without acceptSecrets, the engine itself keeps each output secret whose input was.
        return pb.ConfigureResponse(supportsPreview=True)

    def _invoke(self, request: pb.InvokeRequest) -> pb.InvokeResponse:
        response = pb.InvokeResponse()
        getattr(response, "return").update(self._provider.invoke(request.tok, decode(request.args)))
        return response

    def _check(self, request: pb.CheckRequest) -> pb.CheckResponse:
        call = Call(request.urn, "", decode(request.news), decode(request.olds), random_seed=request.randomSeed)
        return pb.CheckResponse(inputs=encode(self._provider.handler(call.type).check(call)))

    def _diff(self, request: pb.DiffRequest) -> pb.DiffResponse:
        inputs, old_inputs, state = decode(request.news), decode(request.old_inputs), decode(request.olds)
        call = Call(request.urn, request.id, inputs, old_inputs, state, ignored=tuple(request.ignoreChanges))
        return _diff_response(self._provider.handler(call.type).diff(call))

    def _create(self, request: pb.CreateRequest) -> pb.CreateResponse:
        call = Call(request.urn, inputs=decode(request.properties), timeout=request.timeout)
        handler = self._provider.handler(call.type)
        resource_id, outputs = ("", handler.preview(call)) if request.preview else handler.create(call)
        return pb.CreateResponse(id=resource_id, properties=encode(outputs))

    def _read(self, request: pb.ReadRequest) -> pb.ReadResponse:
        call = Call(request.urn, request.id, decode(request.inputs), state=decode(request.properties))
        if (found := self._provider.handler(call.type).read(call)) is None:
            return pb.ReadResponse()
        return pb.ReadResponse(id=request.id, inputs=encode(found[0]), properties=encode(found[1]))

    def _update(self, request: pb.UpdateRequest) -> pb.UpdateResponse:
        inputs, old_inputs, state = decode(request.news), decode(request.old_inputs), decode(request.olds)
        call = Call(
            request.urn, request.id, inputs, old_inputs, state, request.timeout, ignored=tuple(request.ignoreChanges)
        )
        handler = self._provider.handler(call.type)
        return pb.UpdateResponse(properties=encode(handler.preview(call) if request.preview else handler.update(call)))

    def _delete(self, request: pb.DeleteRequest) -> empty_pb2.Empty:
        inputs, state = decode(request.old_inputs), decode(request.properties)
        call = Call(request.urn, request.id, inputs, inputs, state, request.timeout)
        self._provider.handler(call.type).delete(call)
        return empty_pb2.Empty()

    def _construct(self, request: pb.ConstructRequest) -> pb.ConstructResponse:
        raise ProviderError(f"A stand-in cannot run the remote component {request.type}. {USE_REAL_PLUGIN}")

    def _cancel(self, _: empty_pb2.Empty) -> empty_pb2.Empty:
        self._provider.launch.cancelled.set()
        return empty_pb2.Empty()


def step_of(request: Any) -> str | None:
    """Without the stack's and project's names, so that a seed means the same in a copy."""
    if isinstance(request, pb.DeleteRequest) or (isinstance(request, pb.CreateRequest) and not request.preview):
        call = Call(request.urn)
        return f"{'delete' if isinstance(request, pb.DeleteRequest) else 'create'} {call.type} {call.name}"
    return None


def _diff_response(difference: Difference) -> pb.DiffResponse:
    return pb.DiffResponse(
        changes=pb.DiffResponse.DIFF_SOME if difference.changed else pb.DiffResponse.DIFF_NONE,
        diffs=difference.changed,
        replaces=difference.replaces,
        deleteBeforeReplace=difference.delete_first,
    )


def _partial_state(error: PartlyCreatedError, request: pb.CreateRequest | pb.UpdateRequest) -> bytes:
    inputs = request.properties if isinstance(request, pb.CreateRequest) else request.news
    detail = any_pb2.Any()
    detail.Pack(
        pb.ErrorResourceInitFailed(
            id=error.resource_id, properties=encode(error.outputs), reasons=[str(error)], inputs=inputs
        )
    )
    status = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=str(error), details=[detail])
    return bytes(status.SerializeToString())
