"""Secure values inside a config object. The engine passes them as plain text, and says only that there are some."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from firstup.errors import ConfigError, Problem
from firstup.spec.limits import Path, leaves
from firstup.spec.messages import dotted
from firstup.spec.spelling import normalized_key

# Pulumi never encrypts an ID, nor what a provider reports under another key or on another resource.
_EKS_POLICIES = ("policies.*", "node_pools.*.policies.*", "fargate_profiles.*.policies.*")
_POD_POLICIES = ("addons.*.identity.policies.*", "addons.*.node_policies.*", "workload_identities.*.policies.*")
REPORTED_KEYS = {
    "eks": (
        *("cluster_name", "version", "node_pools.*.version", "network.vpc_id", "network.zones.*"),
        *("access_entries.*.principal_arn", *_EKS_POLICIES, *_POD_POLICIES),
    ),
    "kapsule": ("cluster_name", "version", "region", "node_pools.*.zone", "network.gateway.zone"),
    "kubeadm": (
        *("ec2.network.vpc_id", "ec2.network.zones.*", "ec2.network.subnet_ids.*"),
        *("ec2.network.control_plane_subnet_ids.*", "ec2.network.public_subnet_ids.*"),
    ),
    "existing": ("eks_cluster_name", *_POD_POLICIES),
}
REPORTED_BY_CLOUD_DNS = ("endpoint.name", "endpoint.dns.zone", "endpoint.dns.zone_id")
_IS_REPORTED = "cannot be a secret: the cloud reports it in IDs and outputs that Pulumi stores as plain text."


@dataclass(frozen=True)
class Secrets:
    certain: dict[Path, Any]
    """What the stack's file marks as secure."""
    possible: dict[Path, str]
    """Text that the file does not show, and so came from elsewhere, such as an ESC environment."""


def secrets_in(description: Mapping[str, Any], stored: Any) -> Secrets:
    """`stored` is the description as the stack's file has it."""
    in_file, given = dict(leaves(stored)), dict(leaves(description))
    certain = {path: value for path, value in given.items() if (*path, "secure") in in_file}
    unseen = {
        path: value
        for path, value in given.items()
        if isinstance(value, str) and value and path not in certain and value != str(in_file.get(path, ""))
    }
    reported = _reported(description, unseen)
    return Secrets(certain, {path: value for path, value in unseen.items() if path not in reported})


def refuse_reported(description: Mapping[str, Any], secret_paths: Iterable[Path], where: str) -> None:
    if reported := _reported(description, secret_paths):
        raise ConfigError([Problem(where + dotted(path), f"{_IS_REPORTED} Give a plain value.") for path in reported])


def redacted(error: ConfigError, secrets: Secrets) -> ConfigError:
    """Some messages quote a range or a name, in its usual spelling."""
    values = [*secrets.certain.values(), *secrets.possible.values()]
    words = {word for value in values if len(word := str(value).strip().removesuffix(".")) > 2}
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{either})(?!\w)" if words else "(?!)", re.IGNORECASE)
    return ConfigError([Problem(one.path, pattern.sub("[secret]", one.message)) for one in error.problems])


def _reported(description: Mapping[str, Any], paths: Iterable[Path]) -> list[Path]:
    def choice(key: str) -> str:
        return next((normalized_key(str(value)) for path, value in leaves(description) if _matches(path, key)), "")

    has_cloud_dns = choice("endpoint.dns.backend") not in ("", "manual")
    keys = [*REPORTED_KEYS.get(choice("kind"), ()), *(REPORTED_BY_CLOUD_DNS if has_cloud_dns else ())]
    return [path for path in paths if any(_matches(path, key) for key in keys)]


def _matches(path: Path, key: str) -> bool:
    steps = key.split(".")
    return len(steps) == len(path) and all(
        normalized_key(wanted) in ("*", normalized_key(str(step))) for step, wanted in zip(path, steps, strict=True)
    )
