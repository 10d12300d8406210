"""Serves a stand-in, or a relay to the real plugin, for as long as the stub that the engine started lives."""

import contextlib
import json
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from firstup_sandbox.charts.repository import ChartRepository
from firstup_sandbox.core.world import World
from firstup_sandbox.plugins.aws.provider import AwsProvider
from firstup_sandbox.plugins.inert import InertProvider
from firstup_sandbox.plugins.kubernetes.provider import KubernetesProvider
from firstup_sandbox.plugins.kubernetes.relay import KubernetesRelay
from firstup_sandbox.plugins.provider import Launch, Provider
from firstup_sandbox.plugins.relay import Relay
from firstup_sandbox.plugins.scaleway.provider import ScalewayProvider
from firstup_sandbox.plugins.servicer import MAX_MESSAGE_BYTES, Servicer
from firstup_sandbox.plugins.step_delays import StepDelays

PROVIDERS: dict[str, Callable[[Launch], Provider]] = {
    "aws": AwsProvider,
    "kubernetes": KubernetesProvider,
    "scaleway": ScalewayProvider,
}
_MAX_CONCURRENT_CALLS = 256


def serve_plugins(world: World, listener: socket.socket) -> None:
    charts, step_delays = ChartRepository(world), StepDelays(world)
    while True:
        world.background(partial(_handle_stub, world, charts, step_delays, listener.accept()[0]))


def _handle_stub(world: World, charts: ChartRepository, step_delays: StepDelays, stub: socket.socket) -> None:
    with stub, stub.makefile() as lines, contextlib.suppress(ConnectionError):
        if not (greeting := lines.readline()):
            return
        said = json.loads(greeting)
        folders = Path(said["folder"]), Path(said["cwd"])
        launch = Launch(world, charts, said["name"], said["version"], *folders, said["environment"])
        if not said["real"]:
            _serve(launch, stub, Servicer(PROVIDERS.get(launch.name, InertProvider)(launch), step_delays).rpc_handler())
            return
        with world.clock.working():
            port = lines.readline()
        if port:
            relay = (KubernetesRelay if launch.name == "kubernetes" else Relay)(launch, int(port), step_delays)
            with relay.channel:
                _serve(launch, stub, relay)


def _serve(launch: Launch, stub: socket.socket, handler: Any) -> None:
    options = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]
    server = grpc.server(ThreadPoolExecutor(_MAX_CONCURRENT_CALLS), handlers=[handler], options=options)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        stub.sendall(f"{port}\n".encode())
        stub.recv(1)
    finally:
        launch.cancelled.set()
        server.stop(grace=None)
