"""The gate on a Kapsule pool and its nodes. It asks Scaleway, which needs no DNS name to resolve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import pulumi
from scaleway.ipam.v1 import IpamV1API
from scaleway.k8s.v1 import K8SV1API

from firstup._support.status import Failed, Ready, Status, Waiting
from firstup._support.text import count, sentence, some
from firstup.gates.base import Check
from firstup.gates.guard import StandInBackstop
from firstup.gates.loop import CLOUD_API
from firstup.gates.resource import Gate
from firstup.kapsule.gates.shared import cloud_access
from firstup.scaleway.session import ERRORS, PAGE, calling, connect, split_id, status_code

if TYPE_CHECKING:  # The gates' process would wait for it.
    import pulumiverse_scaleway as scw

_POLLS_PER_FULL_READ = 8
_SEE_THE_POOL = "See the pool in Scaleway's console, and check the project's quotas and the zone's stock."


def pool_gate(
    name: str,
    cluster: scw.kubernetes.Cluster,
    pool: scw.kubernetes.Pool,
    timeout: timedelta | None,
    opts: pulumi.ResourceOptions,
    min_size: pulumi.Input[int] | None = None,
) -> Gate:
    """Its `found` lists the nodes, which the pool's own `nodes` may not do until a refresh.

    Nor does the pool's own `min_size` show a 0 that the settings gate has sent.
    """
    return Gate(
        f"{name}-pool",
        kind=PoolCheck,
        condition={"pool": pool.id},
        access=cloud_access(cluster),
        timeout=timeout,
        triggers=[cluster.version, pool.size, pool.min_size if min_size is None else min_size, pool.max_size],
        opts=opts,
    )


class PoolCheck(Check, StandInBackstop):
    pace = CLOUD_API

    pool: str

    def __post_init__(self) -> None:
        self._region, self._pool_id = split_id(self.pool)
        self._pool: Any = None
        self._nodes: list[Node] = []
        self._polls = 0

    @property
    def _kapsule(self) -> Any:
        return self.gate.access["kapsule"]

    def run(self) -> Status:
        return calling(self._observe)()

    def _observe(self) -> Status:
        api = connect(K8SV1API, self._kapsule["identity"])
        # Most polls cost one call: the pool until it is ready, then its nodes. Now and then both are read, since a
        # node may fail early and an autoscaler may change the size.
        is_full = self._polls % _POLLS_PER_FULL_READ == 0
        if is_full or self._pool.status != "ready":
            self._pool = api.get_pool(region=self._region, pool_id=self._pool_id)
        pool = self._pool
        if is_full or pool.status == "ready":
            which = {"cluster_id": pool.cluster_id, "pool_id": pool.id}
            listed = api.list_nodes_all(region=self._region, **which, page_size=PAGE)
            self._nodes = [Node(one.name, str(one.status), one.error_message or "", one.public_ip_v4) for one in listed]
        self._polls += 1
        nodes = self._nodes
        if nodes and pool.status == "ready" and sum(node.status == "ready" for node in nodes) >= pool.size:
            addresses = self._private_addresses()
            nodes = [replace(node, private_ip=addresses.get(node.name)) for node in nodes]
        status = pool_status(str(pool.status), pool.size, nodes, is_private=pool.public_ip_disabled)
        if isinstance(status, Ready) and any(node["privateIp"] is None for node in status.found["nodes"]):
            self.gate.warn("Some nodes' private addresses are unknown. To read them, the API key needs IPAMReadOnly.")
        return status

    def _private_addresses(self) -> dict[str, str]:
        api = connect(IpamV1API, self._kapsule["identity"])
        try:
            addresses = api.list_i_ps_all(
                region=self._region, project_id=self._kapsule["project"], attached=True, is_ipv6=False, page_size=PAGE
            )
        except ERRORS as error:
            if status_code(error) != 403 or self._pool.public_ip_disabled:
                raise
            return {}
        # Public addresses are listed too, with a zone as their source.
        private = [one for one in addresses if one.resource and not (one.source and one.source.zonal)]
        return {one.resource.name: one.address.partition("/")[0] for one in private}


@dataclass(frozen=True)
class Node:
    name: str
    status: str
    error: str = ""
    public_ip: str | None = None
    private_ip: str | None = None


def pool_status(state: str, size: int, nodes: Sequence[Node], *, is_private: bool) -> Status:
    """Ready once the pool lists all its nodes, each ready and with the address that it is reached by."""
    if state in ("locked", "deleting", "deleted"):
        return Failed(f"the pool is {state}", advice=_SEE_THE_POOL)
    nodes = sorted((node for node in nodes if node.status not in ("deleting", "deleted")), key=lambda node: node.name)
    if broken := [node for node in nodes if node.status in ("creation_error", "locked")]:
        seen = f"{some([node.name for node in broken])}: {broken[0].status}"
        return Failed(seen, sentence(broken[0].error) if broken[0].error else "", _SEE_THE_POOL)
    ready = [node for node in nodes if node.status == "ready"]
    seen = f"{len(ready)} of {count(size, 'node')} listed as ready"
    if state != "ready" or len(ready) < size:
        late = [f"{node.name} is {node.status}" for node in nodes if node not in ready]
        cause = sentence(some(late)) if late else f"Scaleway lists {count(len(nodes), 'node')} in it."
        return Waiting(seen if state == "ready" else f"the pool is {state}, with {seen}", cause, _SEE_THE_POOL)
    if bare := [node.name for node in ready if not (node.private_ip if is_private else node.public_ip)]:
        return Waiting(f"no address yet for {some(bare)}", advice=_SEE_THE_POOL)
    listed = [{"name": node.name, "publicIp": node.public_ip, "privateIp": node.private_ip} for node in ready]
    return Ready(seen, {"nodes": listed})
