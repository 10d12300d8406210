"""The files that a host starts with."""

import shutil
import subprocess
import uuid
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from firstup_sandbox.hosts.images import image_archive

FILES = Path(__file__).with_name("files")
_FOLDERS = (
    *("usr", "programs", "earlier", "proc", "sys", "mnt", "root", "tmp", "dev/pts", "dev/shm"),
    *("run/sshd", "var/lib", "var/log", "opt/cni/bin", "etc/cni/net.d"),
)
_KUBERNETES = ("kubeadm", "kubelet", "kubectl")
_OTHERS = ("etcd", "etcdctl", "coredns")


def populate(
    folder: Path, *, name: str, resolver: str, authorized_key: str, programs: Path, packages: Path, earlier: Path | None
) -> None:
    """`root` becomes the host's /, `local` its /usr/local, and `usr` takes its changes to /usr.

    Given the programs of an `earlier` Kubernetes, the host starts with those, and has the images of both.
    """
    root, local = folder / "root", folder / "local"
    for path in (
        *(root / each for each in _FOLDERS),
        *(folder / each for each in ("usr", "work", "local/busybox", "local/share/ca-certificates")),
    ):
        path.mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    shutil.copytree(FILES / "etc", root / "etc", dirs_exist_ok=True, copy_function=shutil.copyfile)
    for scripts in ("bin", "stand-ins"):
        shutil.copytree(FILES / scripts, local / scripts, copy_function=shutil.copyfile)
        for script in (local / scripts).iterdir():
            script.chmod(0o755)

    busybox = packages / "bin/busybox"
    applets = subprocess.check_output([busybox, "--list"], text=True).split()
    links = {root / each: f"usr/{each}" for each in ("bin", "sbin", "lib", "lib64")}
    links |= {root / "var/run": "../run", root / "dev/ptmx": "pts/ptmx", root / "dev/fd": "/proc/self/fd"}
    links |= {root / "dev" / each: f"fd/{number}" for number, each in enumerate(("stdin", "stdout", "stderr"))}
    links |= {local / "bin" / each: f"/programs/bin/{each}" for each in _OTHERS}
    links |= {local / "bin" / each: f"/{'earlier' if earlier else 'programs'}/bin/{each}" for each in _KUBERNETES}
    links |= {local / "busybox" / each: "/usr/bin/busybox" for each in applets}
    links |= {root / "opt/cni/bin" / each.name: f"/usr/lib/cni/{each.name}" for each in packages.glob("lib/cni/*")}
    for link, target in links.items():
        link.symlink_to(target)

    key = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    texts = {
        "hosts": f"127.0.0.1 localhost\n127.0.1.1 {name}\n",
        "resolv.conf": f"nameserver {resolver}\n",
        "machine-id": f"{uuid.uuid4().hex}\n",
        "os-release": Path("/etc/os-release").read_text(),
        "ssh/authorized_keys": f"{authorized_key}\n",
        "ssh/ssh_host_ed25519_key": key.decode(),
    }
    for path_in_etc, text in texts.items():
        (root / "etc" / path_in_etc).write_text(text)
    (root / "etc/ssh/ssh_host_ed25519_key").chmod(0o600)
    releases = [*([("/earlier", earlier)] if earlier else []), ("/programs", programs)]
    (root / "var/lib/images.tar").write_bytes(image_archive(busybox, *releases))
