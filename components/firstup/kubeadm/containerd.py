"""Which containerd a host gets, and whether the one that it has will do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from firstup._support.merge import dig
from firstup._support.status import Failed
from firstup.kube.versions import version_numbers

DEFAULT_VERSION = "2.3.6"
# Stored settings have this for "left out". It was the first default, and any other text would be an edit.
_LEFT_OUT = "1.7.28"
_FIRST_KUBERNETES_WITHOUT_1X = "1.36"

Data = Mapping[str, Any]


def as_settings(stated: str | None) -> dict[str, Any]:
    return {"containerdVersion": stated or _LEFT_OUT, **({"isContainerdStated": True} if stated == _LEFT_OUT else {})}


def stated_version(settings: Data) -> str | None:
    version: str = settings["containerdVersion"]
    return version if version != _LEFT_OUT or settings.get("isContainerdStated") else None


def wanted_version(settings: Data) -> str:
    return stated_version(settings) or DEFAULT_VERSION


@dataclass(frozen=True)
class Containerd:
    version: str = ""
    """Empty on a host that has none."""
    lacks_cri: bool = False
    bypasses_systemd: bool = False
    """systemd runs the host, and containerd manages cgroups without it."""
    is_unconfigured: bool = False
    is_ours: bool = False
    """firstup installed it, and nobody has edited its settings."""

    @classmethod
    def parse(cls, lines: str) -> Self:
        facts = dict(line.split("=", 1) for line in lines.splitlines() if "=" in line)
        return cls(facts.get("version", ""), *(flag.name in facts for flag in fields(cls)[1:]))

    def needs_our_config(self, settings: Data) -> bool:
        is_unfit = self.lacks_cri or self._differs_from_kubelet(settings)
        return is_unfit and self.is_unconfigured and not settings["preinstalled"]

    def is_due_for_upgrade(self, settings: Data) -> bool:
        is_behind = version_numbers(self.version) < version_numbers(DEFAULT_VERSION)
        return self.is_ours and is_behind and stated_version(settings) is None and not settings["preinstalled"]

    def refusal(self, host: str) -> Failed | None:
        if not self.lacks_cri:
            return None
        return Failed(
            f"containerd on {host} does not serve CRI, which the kubelet needs",
            "Docker's package lists `cri` under `disabled_plugins`. Otherwise the plugin failed to load.",
            "Correct /etc/containerd/config.toml there, and run `systemctl restart containerd`.",
        )

    def doubts(self, host: str, settings: Data) -> Iterator[str]:
        """The kubelet may have settings on the host that firstup cannot see, so these are only warnings."""
        if self._differs_from_kubelet(settings):
            yield (
                f"containerd on {host} uses the cgroupfs driver and the kubelet uses systemd, so pods may keep "
                "restarting. Set `SystemdCgroup = true` in /etc/containerd/config.toml there, and restart containerd."
            )
        if self._is_1x and version_numbers(settings["version"]) >= version_numbers(_FIRST_KUBERNETES_WITHOUT_1X):
            yield (
                f"{host} has containerd {self.version}, which is not supported with Kubernetes {settings['version']}. "
                f'Upgrade it there or, for the package containerd.io, set `containerd_version: "{DEFAULT_VERSION}"`.'
            )

    @property
    def _is_1x(self) -> bool:
        return self.version.startswith("1.")

    def _differs_from_kubelet(self, settings: Data) -> bool:
        # From 2.0 on, containerd tells the kubelet which driver to use.
        return self._is_1x and self.bypasses_systemd and dig(settings, "patches.kubelet.cgroupDriver") != "cgroupfs"
