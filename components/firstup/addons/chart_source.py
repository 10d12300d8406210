"""Where an add-on's chart comes from, in the form that the provider takes."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pulumi

from firstup.addons.resolved import ResolvedAddon
from firstup.spec.concealed import revealed


@dataclass(frozen=True)
class ChartSource:
    chart: pulumi.Input[str]
    repository: pulumi.Input[str] | None = None
    pin: str | None = None
    """The version that a new install of a well-known chart gets."""
    digest: str | None = None
    """Of a folder or an archive on this machine. The provider itself looks at its version alone."""

    @property
    def is_remote(self) -> bool:
        """False for an Output, which may be a folder."""
        return self.repository is not None or (isinstance(revealed(self.chart), str) and self.digest is None)


def source_of(addon: ResolvedAddon) -> ChartSource:
    given = addon.args.chart
    name, repository = (given.name, given.repository) if given else (None, None)
    if name is not None and repository is None:
        path = revealed(name)
        return ChartSource(name, digest=_digest(Path(path)) if isinstance(path, str) else None)
    chart, pin = name or addon.name, None if addon.args.version else addon.entry.version
    repository = repository or addon.entry.repository
    if isinstance(address := revealed(repository), str) and address.startswith("oci://"):
        # A registry has no index in which Helm could look the name up.
        return ChartSource(_joined(repository, chart), pin=pin)
    return ChartSource(chart, repository, pin)


def _joined(registry: Any, chart: Any) -> pulumi.Input[str]:
    def join(parts: list[str]) -> str:
        return f"{parts[0].rstrip('/')}/{parts[1]}"

    is_plain = isinstance(registry, str) and isinstance(chart, str)
    return join([registry, chart]) if is_plain else pulumi.Output.all(registry, chart).apply(join)


def _digest(path: Path) -> str | None:
    if not path.exists():
        return None
    files = [path] if path.is_file() else []
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += filter(Path.is_file, (Path(folder, name) for name in names))
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.relative_to(path).as_posix().encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()
