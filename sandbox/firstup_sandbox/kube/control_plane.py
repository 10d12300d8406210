"""A real etcd, API server, controller manager and scheduler, on a loopback address of their own."""

import base64
import contextlib
import ipaddress
import itertools
import json
import math
import secrets
import shutil
import socket
import ssl
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from firstup_sandbox.core.clock import POLL_SECONDS
from firstup_sandbox.core.world import World
from firstup_sandbox.kube import admission, restarts
from firstup_sandbox.kube.client import KubeClient, KubeError, Object
from firstup_sandbox.kube.kubeconfig import one_context
from firstup_sandbox.kube.pki import write_pki
from firstup_sandbox.kube.pod_servers import PodServers

_FIRST_ADDRESS = ipaddress.ip_address("127.1.0.1")
_RESTARTING_SHARE, _RESTARTS_WITHIN = 0.67, 240
_numbers = itertools.count()


class ControlPlane:
    def __init__(self, world: World, host: str, *, service_range: str, review_url: str, port: int = 443) -> None:
        """`review_url` answers TokenReviews and SubjectAccessReviews on the cloud's behalf."""
        self.host = host
        self.address = str(_FIRST_ADDRESS + next(_numbers))
        self._world = world
        self._service_range = service_range
        self._port = port
        self._folder = world.settings.folder("clusters", self.address)
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._listeners: list[socket.socket] = []

        write_pki(self._folder, host, self.address)
        self.authority = (self._folder / "ca.crt").read_text()
        token, server = secrets.token_urlsafe(), f"https://{self.address}:{port}"
        (self._folder / "tokens.csv").write_text(f"{token},cloud,cloud,system:masters\n")
        self._write_kubeconfig("admin", {"server": server, "certificate-authority": "ca.crt"}, {"token": token})
        self._write_kubeconfig("reviews", {"server": review_url}, {})
        tls = ssl.create_default_context(cadata=self.authority)
        self.admin = KubeClient(server, tls, lambda: token)
        self._monitor = KubeClient(server, tls, lambda: token, contextlib.nullcontext)

    def start(self) -> None:
        """Return once pods can be created."""
        folder, etcd, peer = self._folder, f"http://{self.address}:2379", f"http://{self.address}:2380"
        self._start(
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",  # Its data does not outlive it.
        )
        self._start(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--bind-address={self.address}",
            f"--advertise-address={self.address}",
            f"--secure-port={self._port}",
            "--endpoint-reconciler-type=none",
            "--allow-privileged",
            "--enable-aggregator-routing",
            f"--egress-selector-config-file={self._open_tunnel()}",
            f"--service-cluster-ip-range={self._service_range}",
            f"--tls-cert-file={folder}/server.crt",
            f"--tls-private-key-file={folder}/server.key",
            f"--service-account-issuer=https://{self.host}",
            f"--service-account-key-file={folder}/service-accounts.key",
            f"--service-account-signing-key-file={folder}/service-accounts.key",
            f"--token-auth-file={folder}/tokens.csv",
            "--authorization-mode=RBAC,Webhook",
            *(
                flag
                for hook in ("authentication-token-webhook", "authorization-webhook")
                for flag in (f"--{hook}-config-file={folder}/reviews", f"--{hook}-version=v1")
            ),
            # These caches count real seconds, which would be minutes of cloud time.
            "--authentication-token-webhook-cache-ttl=1ms",
            "--authorization-webhook-cache-authorized-ttl=1ms",
            "--authorization-webhook-cache-unauthorized-ttl=1ms",
        )
        self._await(lambda: self.admin.get("/api/v1/namespaces/default/services/kubernetes"))
        shared = (f"--kubeconfig={folder}/admin", "--leader-elect=false", "--secure-port=0")
        self._start("kube-scheduler", *shared)
        self._start(
            "kube-controller-manager",
            *shared,
            # Simulated kubelets send no heartbeat, and lift their own not-ready taint.
            "--controllers=*,-node-lifecycle-controller",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
            f"--service-account-private-key-file={folder}/service-accounts.key",
            f"--root-ca-file={folder}/ca.crt",
            f"--flex-volume-plugin-dir={folder}/flex",
        )
        self._await(lambda: self.admin.get("/api/v1/namespaces/default/serviceaccounts/default"))
        if (rng := self._world.hostile_rng("restart")) and rng.random() < _RESTARTING_SHARE:
            after = rng.uniform(0, _RESTARTS_WITHIN)
            self._world.background(lambda: self._restart_api_server(after))

    def mutate_pods(self, configuration: str, name: str, port: int, hook: admission.Hook) -> None:
        """Serve and register one of the cloud's own admission webhooks, which run beside the API server."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self._folder / "server.crt", self._folder / "server.key")
        self._listeners.append(listener := socket.create_server((self.address, port)))
        admission.serve(
            self._world, listener, partial(admission.answer, tls=tls, respond=partial(admission.review, hook))
        )
        authority = base64.b64encode(self.authority.encode()).decode()
        webhook = {
            "name": name,
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": f"https://{self.address}:{port}/mutate", "caBundle": authority},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
            "failurePolicy": "Ignore",
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }
        path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
        self.admin.request("POST", path, {"metadata": {"name": configuration}, "webhooks": [webhook]})

    def stop(self) -> None:
        with restarts.no_restart():
            for listener in self._listeners:
                admission.close(listener)
            while self._processes:
                self._kill(next(iter(self._processes)))
            shutil.rmtree(self._folder)

    def _restart_api_server(self, after: float) -> None:
        """`after` counts from when the cluster's name appears."""
        world = self._world
        world.clock.wait_for(lambda: world.names.has(self.host) or not self._processes, math.inf)
        world.clock.sleep(after)
        with restarts.restarting(), world.clock.working():
            if not self._processes:
                return
            world.journal.record(f"api/{self.host.lower()}", "restarting")
            self._start("kube-apiserver", *self._kill("kube-apiserver"))
            self._await(self._monitor.is_ready)
            world.journal.record(f"api/{self.host.lower()}", "restarted")

    def _kill(self, program: str) -> list[str]:
        """Returns its arguments."""
        process = self._processes.pop(program)
        process.kill()
        process.wait()
        return list(cast(list[str], process.args))[1:]

    def _open_tunnel(self) -> Path:
        """Take the API server's calls to pods, whose addresses lead nowhere. Return the file that tells it so."""
        name = f"firstup-sandbox-{self.address}"
        self._listeners.append(listener := socket.create_server(f"\0{name}", family=socket.AF_UNIX))
        admission.serve(self._world, listener, PodServers(self._world, self.admin, self._folder).handle_connection)
        connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": f"@{name}"}}}
        kind = {"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration"}
        file = self._folder / "egress"
        file.write_text(json.dumps({**kind, "egressSelections": [{"name": "cluster", "connection": connection}]}))
        return file

    def _start(self, program: str, *arguments: str) -> None:
        self._processes[program] = self._world.start_program(program, list(arguments), self._folder / f"{program}.log")

    def _await(self, condition: Callable[[], object]) -> None:
        while True:
            for program, process in self._processes.items():
                if process.poll() is not None:
                    raise RuntimeError(f"{program} exited: {(self._folder / f'{program}.log').read_text()[-1500:]}")
            with contextlib.suppress(KubeError):
                if condition():
                    return
            time.sleep(POLL_SECONDS)

    def _write_kubeconfig(self, name: str, cluster: Object, user: Object) -> None:
        (self._folder / name).write_text(json.dumps(one_context(name, cluster, user)))
