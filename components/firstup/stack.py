"""One cluster from the stack's config."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

import pulumi

from firstup import config_neighbours, config_secrets, project
from firstup.clusters.base import Cluster
from firstup.clusters.stack_guard import stack_guard
from firstup.config_scalars import as_written
from firstup.config_secrets import Secrets
from firstup.errors import ConfigError, Problem
from firstup.optional import load
from firstup.spec import Args, Invalid, nearest, parse
from firstup.spec.concealed import Concealed, MaybeSecret
from firstup.spec.limits import Path, leaves, with_leaves
from firstup.spec.messages import dotted
from firstup.spec.spelling import spelled
from firstup.spec.values import Name

CONFIG_KEY = "firstup:cluster"

KINDS = {
    "eks": ("firstup.eks.cluster:EksCluster", "firstup.eks.args:EksClusterArgs"),
    "kapsule": ("firstup.kapsule.cluster:KapsuleCluster", "firstup.kapsule.args:KapsuleClusterArgs"),
    "kubeadm": ("firstup.kubeadm.cluster:KubeadmCluster", "firstup.kubeadm.args:KubeadmClusterArgs"),
    "existing": ("firstup.clusters.existing:ExistingCluster", "firstup.clusters.existing:ExistingClusterArgs"),
}
_KINDS_BY_CLOUD = {"aws": "eks", "scaleway": "kapsule"}


class _Head(Args):
    kind: str = ""
    name: Name = "main"


def cluster_from_config() -> Cluster:
    """Build the cluster that `firstup:cluster` describes. A bad description fails before any resource is registered."""
    description, secrets = _configured()
    with _redacting(secrets):
        return only_cluster(description, where=CONFIG_KEY)


def configured_description() -> dict[str, Any]:
    """The stack's `firstup:cluster`, with each value that is or may be secret marked."""
    return _configured()[0]


def cluster_from_description(
    description: Mapping[str, Any], opts: pulumi.ResourceOptions | None = None, *, where: str = "cluster"
) -> Cluster:
    """`description` has the keys of `firstup:cluster`."""
    return _build(*read_description(description, where=where), opts, where)


def only_cluster(description: Mapping[str, Any], *, where: str) -> Cluster:
    """For a description that is the whole stack, so that another `name` or `kind` is an edit that can be refused."""
    name, component, args = read_description(description, where=where)
    kind = next(kind for kind, paths in KINDS.items() if component in paths)
    with stack_guard(name, kind) as opts:
        return _build(name, component, args, opts, where)


def _build(name: str, component: str, args: Args, opts: pulumi.ResourceOptions | None, where: str) -> Cluster:
    try:
        cluster: Cluster = load(component)(name, args, opts)
    except ConfigError as error:
        # A component starts its paths at its own name.
        problems = [Problem(where + problem.path.removeprefix(name), problem.message) for problem in error.problems]
        raise ConfigError(problems) from None
    return cluster


def read_description(description: Mapping[str, Any], *, where: str) -> tuple[str, str, Args]:
    """The cluster's name, the import path of its component, and its validated arguments."""
    with _located(where):
        list(leaves(description))
    head = {key: value for key, value in description.items() if spelled(key, _Head.model_fields) in _Head.model_fields}
    rest = {key: value for key, value in description.items() if key not in head}
    given = parse(_Head, head, where=where)
    kind = given.kind.strip().lower()
    if kind not in KINDS:
        meant = nearest(kind, KINDS) or _KINDS_BY_CLOUD.get(kind)
        hint = f" Did you mean `{meant}`?" if meant else ""
        raise ConfigError.at(f"{where}.kind", f"must be one of: {', '.join(KINDS)}.{hint}")
    component, args = KINDS[kind]
    return given.name, component, parse(load(args), rest, where=where)


def _configured() -> tuple[dict[str, Any], Secrets]:
    description, config = _decoded(), project.stack_file().get("config") or {}
    # In a project named firstup, the key's prefix may be left out.
    stored = config.get(CONFIG_KEY, config.get("cluster") if pulumi.get_project() == "firstup" else None)
    with _located(CONFIG_KEY):
        description = as_written(description, stored, CONFIG_KEY)
    config_neighbours.refuse_strays(CONFIG_KEY, _keys_of(description))
    if not pulumi.runtime.is_config_secret(CONFIG_KEY):
        return description, Secrets({}, {})
    secrets = config_secrets.secrets_in(description, stored)
    with _redacting(secrets):
        # While they are plain, since an Output is checked only once resources have been registered.
        read_description(description, where=CONFIG_KEY)
    config_secrets.refuse_reported(description, secrets.certain, CONFIG_KEY)
    marked: dict[Path, Any] = {path: MaybeSecret(text) for path, text in secrets.possible.items()}
    marked |= {path: Concealed(value) for path, value in secrets.certain.items()}
    return with_leaves(description, marked), secrets


def _keys_of(description: Mapping[str, Any]) -> list[str]:
    """Those that its kind of cluster takes."""
    kind = next((spelled(value, KINDS) for key, value in description.items() if spelled(key, ["kind"]) == "kind"), None)
    own = load(KINDS[kind][1]).model_fields if isinstance(kind, str) and kind in KINDS else ()
    return [*_Head.model_fields, *own]


def _decoded() -> dict[str, Any]:
    config_neighbours.refuse_flattened_paths(CONFIG_KEY)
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
        raise config_secrets.redacted(error, secrets) from None


@contextlib.contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise ConfigError.at(where + dotted(error.path), str(error)) from None
