"""What the engine starts as a provider's plugin. It imports nothing of the sandbox, so that it starts at once.

The engine always talks to the cloud's process. That serves a stand-in, or passes each call on to the real plugin.
The stub hands over its environment, prints the port that it gets back, and holds the line for as long as it lives.
"""

import json
import os
import signal
import socket
import sys


def main() -> None:
    plugin = json.loads(sys.argv[1])
    line = socket.socket(socket.AF_UNIX)
    line.connect(plugin["socket"])
    line.sendall(json.dumps({**plugin, "cwd": os.path.realpath("."), "environment": dict(os.environ)}).encode() + b"\n")
    if plugin["real"]:
        swap_variables(*plugin.get("swap", [{}, {}]))
        become_real_plugin(plugin["real"], plugin["trust"], line)
    else:
        signal.signal(signal.SIGINT, lambda *_: os._exit(0))  # The engine's way to close a plugin.
        os.write(1, line.recv(64))
        line.recv(1)


def swap_variables(old: dict[str, str], new: dict[str, str]) -> None:
    """Unless the command has set any of them itself."""
    if old.items() <= os.environ.items() and new.keys().isdisjoint(os.environ):
        for name in old:
            del os.environ[name]
        os.environ.update(new)


def become_real_plugin(program: str, trusted: str, line: socket.socket) -> None:
    """The plugin takes this process, and so the engine's signals. A child swaps the port that it prints."""
    reader, writer = os.pipe()
    if os.fork():
        os.dup2(writer, 1)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        authorities = os.pathsep.join([trusted, os.environ.get("SSL_CERT_DIR", "/etc/ssl/certs")])
        os.execve(program, [program, *sys.argv[2:]], os.environ | {"SSL_CERT_DIR": authorities})
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.close(writer)
    with os.fdopen(reader, "rb") as output:
        port = output.readline()
        if port.strip().isdigit():
            line.sendall(port)
            port = line.recv(64)
        os.write(1, port)
        while rest := output.read1():
            os.write(1, rest)


if __name__ == "__main__":
    main()
