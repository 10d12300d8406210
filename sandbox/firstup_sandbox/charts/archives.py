"""Packaged charts: the user's own, and small fakes that behave like the known ones."""

import io
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from firstup_sandbox.errors import SandboxError

_FAKES = Path(__file__).with_name("fakes")


@dataclass(frozen=True, repr=False)
class Archive:
    description: dict[str, Any]
    """What a repository lists of its Chart.yaml."""
    content: bytes

    @property
    def name(self) -> str:
        return str(self.description["name"])

    @property
    def version(self) -> str:
        return str(self.description["version"])

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.version}.tgz"


def fake_chart(name: str, version: str) -> Archive:
    source = _FAKES / (name if (_FAKES / name / "values.yaml").exists() else "generic")
    description = {"apiVersion": "v2", "name": name, "version": version, "appVersion": version}
    files = {str(file.relative_to(source)): file.read_bytes() for file in source.rglob("*.yaml")}
    files["templates/_shared.tpl"] = (_FAKES / "_shared.tpl").read_bytes()
    files["Chart.yaml"] = yaml.safe_dump(description).encode()
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"{name}/{path}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return Archive(description, packed.getvalue())


def archives_in(folder: Path) -> list[Archive]:
    """Raises `SandboxError` for a file that is no chart."""
    files = [*folder.glob("*.tgz"), *folder.glob("*.tar.gz")]
    return [_read(file, file.lstat().st_mtime_ns) for file in sorted(files) if not file.name.startswith(".")]


@cache
def _read(file: Path, _changed: int) -> Archive:
    try:
        with tarfile.open(file, "r:gz") as archive:
            entry = next(each for each in archive if Path(each.name).parts[1:] == ("Chart.yaml",))
            chart = yaml.load(archive.extractfile(entry) or "", yaml.BaseLoader)
        listed = {"apiVersion": chart.get("apiVersion", "v1"), "name": chart["name"], "version": chart["version"]}
        return Archive(listed, file.read_bytes())
    except (OSError, EOFError, tarfile.TarError, yaml.YAMLError, StopIteration, AttributeError, KeyError):
        raise SandboxError(
            f"{file} is no chart archive with a name and a version. Make it with `helm pull` or `helm package`."
        ) from None
