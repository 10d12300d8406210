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
from firstup_sandbox.plugins.laggards import Laggards
from firstup_sandbox.plugins.provider import Launch, Provider
from firstup_sandbox.plugins.relay import Relay
from firstup_sandbox.plugins.scaleway.provider import ScalewayProvider
from firstup_sandbox.plugins.servicer import LARGEST_MESSAGE, Servicer

PROVIDERS: dict[str, Callable[[Launch], Provider]] = {
    "aws": AwsProvider,
    "kubernetes": KubernetesProvider,
    "scaleway": ScalewayProvider,
}
_MOST_CALLS_AT_ONCE = 256


def serve_plugins(world: World, listener: socket.socket) -> None:
    charts, laggards = ChartRepository(world), Laggards(world)
    while True:
        world.background(partial(_attend, world, charts, laggards, listener.accept()[0]))


def _attend(world: World, charts: ChartRepository, laggards: Laggards, stub: socket.socket) -> None:
    with stub, stub.makefile() as lines, contextlib.suppress(ConnectionError):
        if not (greeting := lines.readline()):
            return
        said = json.loads(greeting)
        folders = Path(said["folder"]), Path(said["cwd"])
        launch = Launch(world, charts, said["name"], said["version"], *folders, said["environment"])
        if not said["real"]:
            _serve(launch, stub, Servicer(PROVIDERS.get(launch.name, InertProvider)(launch), laggards).rpc_handler())
            return
        with world.clock.working():
            port = lines.readline()
        if port:
            relay = (KubernetesRelay if launch.name == "kubernetes" else Relay)(launch, int(port), laggards)
            with relay.channel:
                _serve(launch, stub, relay)


def _serve(launch: Launch, stub: socket.socket, handler: Any) -> None:
    options = [("grpc.max_receive_message_length", LARGEST_MESSAGE)]
    server = grpc.server(ThreadPoolExecutor(_MOST_CALLS_AT_ONCE), handlers=[handler], options=options)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        stub.sendall(f"{port}\n".encode())
        stub.recv(1)
    finally:
        launch.cancelled.set()
        server.stop(grace=None)
