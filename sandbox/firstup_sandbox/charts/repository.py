"""Serves each chart on loopback, under the host name that a program asks for."""

import re
import shutil
import socket
import subprocess
import threading
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from werkzeug import Request, Response

from firstup_sandbox.charts import protocols
from firstup_sandbox.charts.archives import Archive, archives_in, fake_chart
from firstup_sandbox.core import web
from firstup_sandbox.core.world import World
from firstup_sandbox.errors import SandboxError
from firstup_sandbox.kube.pki import Identities, write_pki

_ADDRESS = "127.0.0.55"
_PORTS = {"http": 80, "https": 443, "oci": 443}
_NEGATIVE_TTL = 900


class ChartRepository:
    def __init__(self, world: World) -> None:
        self._world = world
        self._lock = threading.Lock()
        self._fakes: dict[tuple[str, str], Archive] = {}
        self._ports: set[int] = set()
        write_pki(folder := world.settings.folder("charts"), "charts.invalid", _ADDRESS)
        shutil.copy(folder / "ca.crt", world.settings.trusted)
        self._identities = Identities(folder)

    def register(self, chart: str, version: str, repository: str, cwd: Path) -> None:
        """Be ready for Helm to ask for this chart. An index must list it first, and its host must resolve."""
        address = chart if "://" in chart else repository
        if not address and (not re.fullmatch(r"\w[\w.-]*/[\w.-]+", chart) or (cwd / chart).exists()):
            return
        with self._lock:
            self._add_fake(chart, version)
            alias = None if address else chart.partition("/")[0]
            self._serve(address := address or f"https://{alias}.charts.invalid")
            if alias:  # As if the user had run `helm repo add`.
                self.helm(cwd, "repo", "add", alias, address)
                self.helm(cwd, "repo", "update", alias)

    def helm(self, cwd: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run a command that needs no cluster."""
        command = [str(self._world.settings.program("helm")), *arguments]
        return subprocess.run(command, env=self.environment, cwd=cwd, capture_output=True, text=True)

    @property
    def environment(self) -> dict[str, str]:
        """What Helm needs to use this repository."""
        settings = self._world.settings
        return {"HOME": str(settings.folder("home")), "SSL_CERT_DIR": str(settings.trusted)}

    def _add_fake(self, chart: str, version: str) -> None:
        """Whatever version is asked for exists, and a range gives its lower end."""
        file = chart.rstrip("/").rpartition("/")[2].removesuffix(".tgz")
        name, *named_version = re.split(r"[:@]|-(?=v?\d+\.\d+)", file, maxsplit=1)
        if asked := re.search(r"(v?\d+)(\.\d+)?(\.\d+)?([-+][\w.+-]+)?", version or "".join(named_version)):
            version = "".join([asked[1], asked[2] or ".0", asked[3] or ".0", asked[4] or ""])
        elif any(name == known for known, _ in self._fakes):
            return
        else:
            version = "1.0.0"
        if name and (name, version) not in self._fakes:
            self._fakes[name, version] = fake_chart(name, version)

    def _serve(self, address: str) -> None:
        try:
            url = urlsplit(address)
            host, port = url.hostname or "", url.port or _PORTS[url.scheme]
        except (KeyError, ValueError):
            return  # Helm says what is wrong with it.
        if not re.fullmatch(r"([\w-]+\.)+[a-z][\w-]*", host):
            return  # An address or localhost: a server that the command runs itself.
        names = self._world.names
        if not names.has(host):
            if names.zone_of(host) is None:
                names.add_zone(host, negative_ttl=_NEGATIVE_TTL)
            names.publish(host, _ADDRESS)
        if port not in self._ports:
            self._ports.add(port)
            tls = None if url.scheme == "http" else self._identities.server()
            self._world.background(partial(web.serve, socket.create_server((_ADDRESS, port)), self._answer, tls))

    def _answer(self, request: Request) -> Response:
        """Of a chart that the user's folder has, only those versions exist."""
        try:
            own = archives_in(Path(folder)) if (folder := self._world.settings.charts) else []
        except SandboxError as error:
            return Response(str(error), 500)
        names = {archive.name for archive in own}
        fakes = [archive for archive in list(self._fakes.values()) if archive.name not in names]
        return protocols.answer([*own, *fakes], request.path)
