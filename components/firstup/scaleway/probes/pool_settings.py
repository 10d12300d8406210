"""Sends a Kapsule pool what its provider leaves out: a 0 at creation, and the size that an autoscaler has moved."""

import contextlib
from collections.abc import Iterator
from typing import Any

from scaleway.k8s.v1 import K8SV1API, UpdatePoolRequestUpgradePolicy

from firstup.gates.loop import Check
from firstup.gates.probes import Job
from firstup.gates.status import Ready, Status
from firstup.gates.status.pool_settings import is_or_was_autoscaled, namesakes, wanted_size
from firstup.scaleway.session import PAGE, calling, connect, split_id


@contextlib.contextmanager
def probe(job: Job) -> Iterator[Check]:
    """The pool's own gate comes next, and waits for the nodes."""
    condition = job.condition
    region, pool_id = split_id(condition["pool"])

    def send() -> Status:
        api = connect(K8SV1API, job.access["kapsule"]["identity"])
        pool = api.get_pool(region=region, pool_id=pool_id)
        inherited = _former_size(job, api, pool) if condition["autoscaled"] else None
        wanted = {"min_size": int(condition["minSize"])}
        if is_or_was_autoscaled(job):
            wanted["size"] = wanted_size(condition, pool.size, inherited)
        changes: dict[str, Any] = {key: value for key, value in wanted.items() if value != getattr(pool, key)}
        if pool.upgrade_policy and pool.upgrade_policy.max_unavailable != (most := int(condition["maxUnavailable"])):
            changes["upgrade_policy"] = UpdatePoolRequestUpgradePolicy(max_unavailable=most, max_surge=None)
        if changes:
            api.update_pool(region=region, pool_id=pool_id, **changes)
        return Ready("the pool has its settings")

    yield calling(send)


def _former_size(job: Job, api: K8SV1API, pool: Any) -> int | None:
    """Of the pool that this one replaces."""
    if job.previous and job.previous["pool"] == job.condition["pool"]:
        return None
    pools = api.list_pools_all(region=pool.region, cluster_id=pool.cluster_id, page_size=PAGE)
    if job.previous:
        return next((one.size for one in pools if one.id == split_id(job.previous["pool"])[1]), None)
    sizes = {one.name: one.size for one in pools}
    return max(map(sizes.__getitem__, namesakes(pool.name, sizes)), default=None)
