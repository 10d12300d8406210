"""Warnings for the preview about what Scaleway is likely, but not certain, to refuse once the network exists."""

import ipaddress
import re
from collections.abc import Collection, Iterable, Iterator

import pulumi

from firstup.kapsule import offers
from firstup.kapsule.control_plane_args import KapsuleControlPlaneArgs
from firstup.kapsule.pool_args import KapsuleNodePoolArgs
from firstup.scaleway.values import is_unlisted_zone
from firstup.spec import known, nearest

_SEE_VERSION = "`scw k8s version get VERSION` lists what your version takes."
_RESERVED_ADDRESSES = 4


def warn(resource: pulumi.Resource, warnings: Iterable[str]) -> None:
    for warning in warnings:
        pulumi.log.warn(warning, resource)


def control_plane_warnings(args: KapsuleControlPlaneArgs, most_nodes: int | None) -> Iterator[str]:
    yield from _unlisted("type", known(args.type), offers.MAX_NODES_BY_TYPE, "See `scw k8s cluster-type list`.")
    for key, offered in (("feature_gates", offers.FEATURE_GATES), ("admission_plugins", offers.ADMISSION_PLUGINS)):
        for index, name in enumerate(known(getattr(args, key)) or []):
            yield from _unlisted(f"{key}[{index}]", known(name), offered, _SEE_VERSION)
    if args.delete_additional_resources and args.network.private_network_id is not None:
        yield (
            "With `delete_additional_resources`, Scaleway also deletes the private network when the cluster leaves it "
            "empty, though this stack did not create it. To keep the network, turn that key off before a destroy."
        )
    limits = {"type": offers.MAX_NODES_BY_TYPE.get(known(args.type) or "")}
    if cidr := known(args.network.cidr):
        limits["network.cidr"] = ipaddress.IPv4Network(cidr).num_addresses - _RESERVED_ADDRESSES
    for key, limit in limits.items():
        if limit and most_nodes and most_nodes > limit:
            yield f"`{key}` has room for {limit} nodes, and the pools may have {most_nodes}. Take a larger one."


def pool_warnings(args: KapsuleNodePoolArgs) -> Iterator[str]:
    if is_unlisted_zone(known(args.zone or "") or ""):
        yield "`zone` is not a zone that Scaleway is known to have, so it may refuse the pool. Check its number."
    for name, value in (known(args.kubelet_args) or {}).items():
        yield from _unlisted(f"kubelet_args.{name}", name, offers.KUBELET_ARGS, _SEE_VERSION)
        if name in offers.KUBELET_ARGS and isinstance(value, str):
            pattern, wanted = offers.KUBELET_ARGS[name]
            if not re.fullmatch(pattern, value):
                yield f"`kubelet_args.{name}` should be {wanted}, or Scaleway may refuse the pool."
    limit = offers.MAX_NODES_IN_PLACEMENT_GROUP
    if args.placement_group_id is not None and (known(args.most) or 0) > limit:
        yield f"`max_size` will not be reached: a placement group holds {limit} nodes. Lower it, or add a pool."


def _unlisted(key: str, name: str | None, offered: Collection[str], advice: str) -> Iterator[str]:
    if name is not None and name not in offered:
        hint = f"Did you mean `{close}`? " if (close := nearest(name, offered, likeness=0.8)) else ""
        yield f"`{key}` is not one that Kapsule is known to offer, so Scaleway may refuse it. {hint}{advice}"
