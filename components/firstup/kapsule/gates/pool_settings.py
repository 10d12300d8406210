"""Sends a Kapsule pool what its provider leaves out: a 0 at creation, and the size that an autoscaler has moved."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pulumi
from scaleway.k8s.v1 import K8SV1API, UpdatePoolRequestUpgradePolicy

from firstup._pulumi.edges import child_of
from firstup._support.status import Ready, Status
from firstup.clusters.sizes import WithSizes, namesakes, removed_keys, sizes_of
from firstup.gates.base import Condition, Guard, Step
from firstup.gates.loop import CLOUD_API
from firstup.gates.resource import Gate
from firstup.kapsule.gates.shared import cloud_access
from firstup.kapsule.pool_args import KapsuleNodePoolArgs
from firstup.scaleway.session import PAGE, calling, connect, split_id

if TYPE_CHECKING:  # The gates' process would wait for it.
    import pulumiverse_scaleway as scw


def settings_gate(
    parent: pulumi.ComponentResource,
    cluster: scw.kubernetes.Cluster,
    pool: scw.kubernetes.Pool,
    args: KapsuleNodePoolArgs,
    default_zone: pulumi.Input[str],
) -> Gate:
    """Sends what the provider leaves out, and refuses the removal of a key that the provider would not notice."""
    kept_once_given = {
        "zone": args.zone,
        "disk.size": args.disk.size,
        "disk.type": args.disk.type,
        "security_group_id": args.security_group_id,
    }
    return Gate(
        f"{parent.pulumi_resource_name}-settings",
        kind=PoolSettingsStep,
        condition={
            "pool": pool.id,
            "given": [key for key, value in kept_once_given.items() if value is not None],
            "isInDefaultZone": pulumi.Output.all(pool.zone, default_zone).apply(lambda both: both[0] == both[1]),
            "maxUnavailable": args.max_unavailable,
            **sizes_of(args),
        },
        access=cloud_access(cluster),
        timeout=args.timeout,
        opts=child_of(parent),
    )


class PoolSettingsStep(WithSizes, Step, Guard):
    """The pool's own gate comes next, and waits for the nodes."""

    pace = CLOUD_API

    pool: str
    max_unavailable: int

    @classmethod
    def refusal(cls, old: Condition, new: Condition) -> str | None:
        """A new pool gets Scaleway's defaults, but the zone that the old one had."""
        kept = [
            key
            for key in removed_keys(old, new)
            if (new["isInDefaultZone"] is False if key == "zone" else old["pool"] == new["pool"])
        ]
        if not kept:
            return None
        keys = " and ".join(f"`{key}`" for key in kept)
        return (
            f"Removing {keys} would have no effect: the pool keeps what it has. "
            "Set the value that you want, or give the pool another name to get a new one with the default."
        )

    def run(self) -> Status:
        return calling(self._send)()

    def _send(self) -> Status:
        api, (region, pool_id) = connect(K8SV1API, self.gate.access["kapsule"]["identity"]), split_id(self.pool)
        pool = api.get_pool(region=region, pool_id=pool_id)
        wanted = {"min_size": self.min_size}
        if self.is_or_was_autoscaled:
            wanted["size"] = self.wanted_size(pool.size, self._former_size(api, pool) if self.autoscaled else None)
        changes: dict[str, Any] = {key: value for key, value in wanted.items() if value != getattr(pool, key)}
        if pool.upgrade_policy and pool.upgrade_policy.max_unavailable != (most := self.max_unavailable):
            changes["upgrade_policy"] = UpdatePoolRequestUpgradePolicy(max_unavailable=most, max_surge=None)
        if changes:
            api.update_pool(region=region, pool_id=pool_id, **changes)
        return Ready("the pool has its settings")

    def _former_size(self, api: K8SV1API, pool: Any) -> int | None:
        """Of the pool that this one replaces."""
        former = (self.gate.previous or {}).get("pool")
        if former == self.pool:
            return None
        pools = api.list_pools_all(region=pool.region, cluster_id=pool.cluster_id, page_size=PAGE)
        if former:
            return next((one.size for one in pools if one.id == split_id(former)[1]), None)
        sizes = {one.name: one.size for one in pools}
        return max(map(sizes.__getitem__, namesakes(pool.name, sizes)), default=None)
