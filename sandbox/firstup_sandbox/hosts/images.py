"""The images that every host has. They hold only busybox and links: each container sees its host's programs."""

import functools
import hashlib
import io
import json
import platform
import subprocess
import tarfile
from collections.abc import Mapping
from pathlib import Path

MIRROR = "registry.example.com/k8s"
"""Each image is here too, under the last part of its name, as in an air-gapped site's registry."""

_PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/usr/local/busybox"
_ENTRYPOINTS = {
    "registry.k8s.io/etcd:3.4.16-0": "etcd",
    "registry.k8s.io/coredns/coredns:v1.8.4": "coredns",
    "ghcr.io/flannel-io/flannel:v0.27.4": "/opt/bin/flanneld",
    "ghcr.io/flannel-io/flannel-cni-plugin:v1.8.0-flannel1": "sh",
    "docker.io/library/busybox:1.35": "sh",
}
# `kubeadm upgrade` runs it with -v, and expects it to end.
_PAUSE = b'#!/busybox sh\n[ "$1" = -v ] || exec /busybox sleep 2147483647\n'
_LINKS = {
    **{name: f"usr/{name}" for name in ("bin", "sbin", "lib", "lib64")},
    "flannel": "usr/local/bin/flannel",
    "opt/bin/flanneld": "/usr/local/bin/flanneld",
}


@functools.cache
def image_archive(busybox: Path, *releases: tuple[str, Path]) -> bytes:
    """All of them, in the form of `docker save`. A release is its programs' folder on a host, and on this machine."""
    images = {name: _config(command) for name, command in _ENTRYPOINTS.items()}
    for folder, prefix in releases:
        images |= {name: _stock_config(name, folder) for name in _stock_images(prefix / "bin/kubeadm")}
    layer = _tar(
        {"busybox": busybox.read_bytes(), "pause": _PAUSE, "etc/protocols": b"tcp 6 TCP\nudp 17 UDP\n"}, _LINKS
    )
    files, manifest = {"layer.tar": layer}, []
    for number, (name, settings) in enumerate(images.items()):
        config = {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine()),
            "os": "linux",
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
        }
        files[f"{number}.json"] = json.dumps(config).encode()
        tags = [name, f"{MIRROR}/{name.rpartition('/')[2]}"]
        manifest.append({"Config": f"{number}.json", "RepoTags": tags, "Layers": ["layer.tar"]})
    return _tar({**files, "manifest.json": json.dumps(manifest).encode()}, {})


def _stock_images(kubeadm: Path) -> list[str]:
    version = subprocess.check_output([kubeadm, "version", "--output=short"], text=True).strip()
    command = [str(kubeadm), "config", "images", "list", f"--kubernetes-version={version}"]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).split()


def _stock_config(image: str, folder: str) -> dict[str, list[str]]:
    program = image.rpartition("/")[2].partition(":")[0]
    if program == "pause":
        return _config("/pause")
    return _config(program, f"PROGRAMS={folder}", path=f"/usr/local/stand-ins:{folder}/bin:{_PATH}")


def _config(command: str, *variables: str, path: str = _PATH) -> dict[str, list[str]]:
    return {"Env": [f"PATH={path}", *variables], "Cmd" if command == "sh" else "Entrypoint": [command]}


def _tar(files: Mapping[str, bytes], links: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            archive.addfile(entry, io.BytesIO(content))
        for name, target in links.items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
    return buffer.getvalue()
