"""Signed apt repositories under the real names, served over TLS on a sandbox host's own loopback.

apt and dpkg are real, and act on that host's disk. The packages of Kubernetes link to the sandbox's real programs.
"""

import contextlib
import ctypes
import email.utils
import functools
import hashlib
import http.server
import socketserver
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from firstup.kubeadm.containerd import DEFAULT_VERSION
from firstup.kubeadm.user_data import PACKAGES
from firstup_sandbox.install.programs import ensure_packages, prefix_of
from firstup_sandbox.kube.pki import Identities, write_pki
from tests.support.processes import eventually

DOCKERS_CONFIG = '# As the package has it.\n\ndisabled_plugins = ["cri"]\n'
_RELEASES = {"1.33.4": "/earlier", "1.34.3": "/programs"}
_GNUPG = ("gnupg 2.*",)
_NEW_NETWORK = 0x40000000
_UBUNTU = f"""
set -e
mkdir -p /etc/apt/apt.conf.d /etc/apt/preferences.d /etc/apt/sources.list.d /etc/modules-load.d /etc/sysctl.d \\
    /etc/alternatives /etc/ssl/certs /var/cache/apt/archives/partial /var/lib/apt/lists/partial /var/log/apt \\
    /var/lib/dpkg/info /var/lib/dpkg/updates
touch /var/lib/dpkg/status
ln -s /usr/bin/busybox /etc/alternatives/awk
printf 'ID=ubuntu\\nVERSION_CODENAME=noble\\n' > /etc/os-release
echo '127.0.0.1 pkgs.k8s.io download.docker.com' >> /etc/hosts
printf %s "$1" > /etc/ssl/certs/ca-certificates.crt
cd /usr/local/bin
rm {" ".join(PACKAGES)}
# The kernel is the whole machine's.
for program in modprobe sysctl; do echo '#!/bin/sh' > $program && chmod +x $program; done
"""


def install_gpg():
    """Call it outside the sandbox, which has no network."""
    ensure_packages(_GNUPG, "GnuPG")


class AptRepository:
    def __init__(self):
        self.folder = Path("apt").absolute()
        self.folder.mkdir()
        # gpg's agent has its sockets here, and a test's own folder is too deep for the path of a socket.
        self._keys = tempfile.TemporaryDirectory(dir="/tmp")
        write_pki(self.folder, "unused.test", "127.0.0.1")
        self._gpg("--passphrase=", "--quick-generate-key", "packages@example.test", "ed25519")
        key = self._gpg("--armor", "--export")
        for version, programs in _RELEASES.items():
            minor = version.rpartition(".")[0]
            top = self.kubernetes(minor)
            for name in PACKAGES:
                self._build(top, name, f"{version}-1.1", {f"usr/bin/{name}": Path(programs, "bin", name)})
                # What an install that pins nothing would take.
                self._build(top, name, f"{version}0-1.1", {})
            self._build(top, "cri-tools", f"{minor}.0-1.1", {"usr/bin/crictl": "#!/bin/sh\n"})
            self._publish(top, top, "Packages")
            (top / "Release.key").write_bytes(key)
        top = self.folder / "www/linux/ubuntu"
        for version in ("1.7.28", DEFAULT_VERSION, "9.0.0"):
            program = f"#!/bin/sh\necho containerd containerd.io v{version} 0a1b\n"
            files = {"usr/bin/containerd": program, "etc/containerd/config.toml": DOCKERS_CONFIG}
            self._build(top, "containerd.io", f"{version}-1~ubuntu.24.04~noble", files)
        architecture = _output("dpkg", "--print-architecture").decode().strip()
        head = f"Suite: noble\nComponents: stable\nArchitectures: {architecture}\n"
        self._publish(top, top / "dists/noble", f"stable/binary-{architecture}/Packages", head)
        (top / "gpg").write_bytes(key)

    def kubernetes(self, minor):
        return self.folder / f"www/core:/stable:/v{minor}/deb"

    def serve_to(self, rack, address):
        """Leaves the host like an Ubuntu that has containerd and no Kubernetes."""
        eventually(lambda: rack.has_booted(address), "the host")
        done = rack.run(address, "sh", "-c", _UBUNTU, "ubuntu", (self.folder / "ca.crt").read_text())
        assert done.status == 0, done
        with ThreadPoolExecutor(1) as thread:  # The thread stays in the host's network, and so must end.
            server = thread.submit(self._listen, _process_on(rack.disk(address))).result()
        server.socket = Identities(self.folder).server().wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def _listen(self, process):
        with (process / "ns/net").open() as network:
            assert ctypes.CDLL(None).setns(network.fileno(), _NEW_NETWORK) == 0
        return _Server(("127.0.0.1", 443), functools.partial(_Files, directory=self.folder / "www"))

    def _build(self, top, name, version, files):
        tree = self.folder / "trees" / f"{name}_{version}"
        control = f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: none\nDescription: test\n"
        settings = "".join(f"/{path}\n" for path in files if path.startswith("etc/"))
        for path, content in {**files, "DEBIAN/control": control, "DEBIAN/conffiles": settings}.items():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                (tree / path).symlink_to(content)
            else:
                (tree / path).write_text(content)
                (tree / path).chmod(0o755)
        top.mkdir(parents=True, exist_ok=True)
        _output("dpkg-deb", "-Znone", "--build", tree, top / f"{tree.name}.deb")

    def _publish(self, top, suite, index, head=""):
        listed = "".join(
            f"{(self.folder / 'trees' / file.stem / 'DEBIAN/control').read_text()}Filename: {file.name}\n"
            f"Size: {file.stat().st_size}\nSHA256: {hashlib.sha256(file.read_bytes()).hexdigest()}\n\n"
            for file in top.glob("*.deb")
        ).encode()
        (suite / index).parent.mkdir(parents=True, exist_ok=True)
        (suite / index).write_bytes(listed)
        digest = f"SHA256:\n {hashlib.sha256(listed).hexdigest()} {len(listed)} {index}\n"
        release = f"{head}Date: {email.utils.formatdate(usegmt=True)}\n{digest}"
        (suite / "InRelease").write_bytes(self._gpg("--clearsign", stdin=release.encode()))

    def _gpg(self, *words, stdin=b""):
        return _output(prefix_of(_GNUPG) / "bin/gpg", "--batch", f"--homedir={self._keys.name}", *words, stdin=stdin)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True


class _Files(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass


def _process_on(disk):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_text() == "containerd\n" and (process / "root").samefile(disk):
                return process
    raise AssertionError(f"no host runs on {disk}")


def _output(*command, stdin=b""):
    done = subprocess.run(command, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
