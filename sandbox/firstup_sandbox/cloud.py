"""The process that hosts every simulated service of one run."""

import gc
import os
import socket

from firstup_sandbox.core.world import World
from firstup_sandbox.dns.listeners import start_name_servers
from firstup_sandbox.dns.operator import start_operator
from firstup_sandbox.dns.resolver import start_resolver
from firstup_sandbox.layout import AWS_PORT, SCALEWAY_PORT, SETTINGS_VARIABLE, Settings

_ALLOCATIONS_PER_COLLECTION = 200_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)  # The SDKs' models are millions of objects that never die.
    world = World(Settings.loads(os.environ[SETTINGS_VARIABLE]))
    start_name_servers(world)
    start_operator(world)
    scaleway_listener = socket.create_server(("127.0.0.1", SCALEWAY_PORT), backlog=512)
    aws_listener = socket.create_server(("127.0.0.1", AWS_PORT), backlog=512)
    plugin_listener = socket.create_server(world.settings.plugin_socket, family=socket.AF_UNIX, backlog=128)
    start_resolver(world)
    print("ready", flush=True)

    # The command is starting by now. Early callers queue on the listeners while the large libraries load.
    from firstup_sandbox.plugins.host import serve_plugins

    world.background(lambda: serve_plugins(world, plugin_listener))
    world.background(world.clock.run)

    from firstup_sandbox.core.web import serve
    from firstup_sandbox.scaleway.api import ScalewayApi

    world.background(lambda: serve(scaleway_listener, ScalewayApi(world).answer))

    from firstup_sandbox.aws.api import AwsApi

    serve(aws_listener, AwsApi(world).answer)


if __name__ == "__main__":
    main()
