"""One cluster from the stack's config."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pulumi

from firstup._pulumi import project
from firstup._support.extras import extra_for, require
from firstup._support.importing import importing
from firstup.clusters.base import Cluster
from firstup.clusters.existing import ExistingCluster, ExistingClusterArgs
from firstup.clusters.stack_guard import stack_guard
from firstup.config import neighbours
from firstup.config.scalars import as_written
from firstup.config.secrets import Secrets, redacted, refuse_reported, secrets_in
from firstup.errors import ConfigError, Problem
from firstup.spec import Args, nearest, parse
from firstup.spec.concealed import Concealed, MaybeSecret
from firstup.spec.limits import Path, leaves, with_leaves
from firstup.spec.messages import reported_at
from firstup.spec.spelling import match_choice
from firstup.spec.values import Name

CONFIG_KEY = "firstup:cluster"

KINDS = ("eks", "kapsule", "kubeadm", "existing")
_KINDS_BY_CLOUD = {"aws": "eks", "scaleway": "kapsule"}


class _Head(Args):
    kind: str = ""
    name: Name = "main"


def cluster_from_config() -> Cluster:
    """Build the cluster that the stack's config describes under `firstup:cluster`.

    A description that is not valid raises `ConfigError` before any resource is registered.

    Example:
        ```python
        cluster = firstup.cluster_from_config()
        pulumi.export("kubeconfig", cluster.kubeconfig)
        ```
    """
    description, secrets = _configured()
    with _redacting(secrets):
        return only_cluster(description, where=CONFIG_KEY)


def configured_description() -> dict[str, Any]:
    """The stack's `firstup:cluster`, with each value that is or may be secret marked."""
    return _configured()[0]


def cluster_from_description(
    description: Mapping[str, Any], opts: pulumi.ResourceOptions | None = None, *, where: str = "cluster"
) -> Cluster:
    """Build a cluster of any kind from plain data, such as a YAML file that your program has read.

    Args:
        description: The keys that `firstup:cluster` takes in a stack's config, including `kind`.
        opts: Pulumi's resource options for the cluster.
        where: The word that starts the path of a key in an error message.

    Example:
        ```python
        firstup.cluster_from_description({"kind": "eks", "version": "1.36", "node_pools": {"system": {"size": 2}}})
        ```
    """
    return _build(*read_description(description, where=where), opts, where)


def only_cluster(description: Mapping[str, Any], *, where: str) -> Cluster:
    """For a description that is the whole stack, so that another `name` or `kind` is an edit that can be refused."""
    name, kind, args = read_description(description, where=where)
    with stack_guard(name, kind) as opts:
        return _build(name, kind, args, opts, where)


def _build(name: str, kind: str, args: Args, opts: pulumi.ResourceOptions | None, where: str) -> Cluster:
    try:
        cluster = classes_of(kind)[0](name, args, opts)
    except ConfigError as error:
        # A component starts its paths at its own name.
        problems = [Problem(where + problem.path.removeprefix(name), problem.message) for problem in error.problems]
        raise ConfigError(problems) from None
    return cluster


def read_description(description: Mapping[str, Any], *, where: str) -> tuple[str, str, Args]:
    """The cluster's name, its kind, and its validated arguments."""
    with reported_at(where):
        list(leaves(description))
    head = {
        key: value for key, value in description.items() if match_choice(key, _Head.model_fields) in _Head.model_fields
    }
    rest = {key: value for key, value in description.items() if key not in head}
    given = parse(_Head, head, where=where)
    kind = given.kind.strip().lower()
    if kind not in KINDS:
        meant = nearest(kind, KINDS) or _KINDS_BY_CLOUD.get(kind)
        hint = f" Did you mean `{meant}`?" if meant else ""
        raise ConfigError.at(f"{where}.kind", f"must be one of: {', '.join(KINDS)}.{hint}")
    return given.name, kind, parse(classes_of(kind)[1], rest, where=where)


def classes_of(kind: str) -> tuple[Callable[[str, Any, pulumi.ResourceOptions | None], Cluster], type[Args]]:
    """The component and its arguments, imported on use since each needs an extra."""
    if extra := extra_for(kind):
        require(extra)
    if kind == "eks":
        with importing():
            from firstup.eks.args import EksClusterArgs
            from firstup.eks.cluster import EksCluster

        return EksCluster, EksClusterArgs
    if kind == "kapsule":
        with importing():
            from firstup.kapsule.args import KapsuleClusterArgs
            from firstup.kapsule.cluster import KapsuleCluster

        return KapsuleCluster, KapsuleClusterArgs
    if kind == "kubeadm":
        with importing():
            from firstup.kubeadm.args import KubeadmClusterArgs
            from firstup.kubeadm.cluster import KubeadmCluster

        return KubeadmCluster, KubeadmClusterArgs
    return ExistingCluster, ExistingClusterArgs


def _configured() -> tuple[dict[str, Any], Secrets]:
    description, config = _decoded(), project.stack_file().get("config") or {}
    # In a project named firstup, the key's prefix may be left out.
    stored = config.get(CONFIG_KEY, config.get("cluster") if pulumi.get_project() == "firstup" else None)
    with reported_at(CONFIG_KEY):
        description = as_written(description, stored, CONFIG_KEY)
    neighbours.refuse_strays(CONFIG_KEY, _keys_of(description))
    if not pulumi.runtime.is_config_secret(CONFIG_KEY):
        return description, Secrets({}, {})
    secrets = secrets_in(description, stored)
    with _redacting(secrets):
        # While they are plain, since an Output is checked only once resources have been registered.
        read_description(description, where=CONFIG_KEY)
    refuse_reported(description, secrets.certain, CONFIG_KEY)
    marked: dict[Path, Any] = {path: MaybeSecret(text) for path, text in secrets.possible.items()}
    marked |= {path: Concealed(value) for path, value in secrets.certain.items()}
    return with_leaves(description, marked), secrets


def _keys_of(description: Mapping[str, Any]) -> list[str]:
    """Those that its kind of cluster takes."""
    kind = next(
        (match_choice(value, KINDS) for key, value in description.items() if match_choice(key, ["kind"]) == "kind"),
        None,
    )
    own = classes_of(kind)[1].model_fields if isinstance(kind, str) and kind in KINDS else ()
    return [*_Head.model_fields, *own]


def _decoded() -> dict[str, Any]:
    neighbours.refuse_flattened_paths(CONFIG_KEY)
    text = pulumi.runtime.get_config(CONFIG_KEY)
    if text is None:
        raise ConfigError.at(CONFIG_KEY, "is not set. Describe the cluster under this key, as `firstup init` does.")
    try:
        description = json.loads(text)
    except (ValueError, RecursionError):
        description = None
    if not isinstance(description, dict):
        raise ConfigError.at(CONFIG_KEY, "expected a mapping. Write it as `key: value` lines, starting with `kind`.")
    return description


@contextlib.contextmanager
def _redacting(secrets: Secrets) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise redacted(error, secrets) from None
