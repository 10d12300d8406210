"""The operations on pools."""

import uuid

from firstup_sandbox.core import delays
from firstup_sandbox.scaleway import gateways
from firstup_sandbox.scaleway.kapsule import clusters, nodes, offers
from firstup_sandbox.scaleway.kapsule.model import BASE, Cluster, Pool
from firstup_sandbox.scaleway.model import Call, Json, ScalewayError, invalid, under

_CHANGEABLE = ("autoscaling", "autohealing", "size", "min_size", "max_size", "tags", "kubelet_args")
_FIXED = ("public_ip_disabled", "root_volume_type", "root_volume_size", "placement_group_id", "security_group_id")


def create_pool(call: Call) -> Json:
    cluster: Cluster = call.find("cluster")
    name, size, region = call["name"], call["size"], call.path["region"]
    if cluster.status in ("creating", "deleting"):
        raise ScalewayError(409, "transient_state", f"the cluster is {cluster.status}")
    if call.all("pool", cluster_id=cluster.id, name=name):
        raise ScalewayError(409, "conflict", f"the cluster has a pool named {name} already")
    data = {
        "autoscaling": False,
        "autohealing": False,
        "public_ip_disabled": False,
        "labels": {},
        "taints": [],
        "min_size": size,
        "max_size": max(size, 1),
        "upgrade_policy": _upgrade_policy(call, {"max_unavailable": 1, "max_surge": 0}),
        "kubelet_args": {},
        "startup_taints": [],
        "placement_group_id": None,
        "security_group_id": str(uuid.uuid4()),
        "error_message": None,
        "root_volume_type": "sbs_5k",
        "root_volume_size": 20 * 10**9,
        "container_runtime": "containerd",
        **call.pick("name", "labels", "taints", *_CHANGEABLE, *_FIXED),
        "cluster_id": cluster.id,
        "version": cluster.data["version"],
        "node_type": call["node_type"].lower().replace("-", "_"),
        "zone": call.given.get("zone") or f"{region}-1",
    }
    offers.check_pool(data)
    if data["zone"] not in [f"{region}-{number}" for number in (1, 2, 3)]:
        raise invalid(f"zone {data['zone']} is not in the region {region}")
    pool = call.make(Pool, "pool", f"kapsule/pool/{cluster.name}/{name}", data, cluster=cluster)
    _check_size(call, pool, data)
    if data["public_ip_disabled"] and not gateways.has_egress(call, cluster.data["private_network_id"]):
        raise pool.refuse("nodes-without-egress", "a pool without public addresses needs a gateway on its network")
    _resize(call, call.store(pool))
    return pool.data


def get_pool(call: Call) -> Json:
    pool: Pool = call.find("pool")
    pool.is_watched = True
    return pool.data


def list_nodes(call: Call) -> Json:
    for pool in call.all("pool", cluster_id=call.path["id"], id=call.given.get("pool_id")):
        pool.is_watched = True
    return _in_cluster(call, "node", "name", "pool_id")


def update_pool(call: Call) -> Json:
    pool: Pool = call.find("pool")
    data = pool.data | call.pick(*_CHANGEABLE, "security_group_id")
    data["upgrade_policy"] = _upgrade_policy(call, data["upgrade_policy"])
    if data["autoscaling"]:
        data["size"] = min(max(data["size"], data["min_size"]), data["max_size"])
    offers.check_pool(data)
    _check_size(call, pool, data)
    if data["autoscaling"] and data["size"] < pool.data["size"]:
        _note_scale_down(pool)
    is_resized, pool.data = data["size"] != pool.data["size"], data
    if is_resized:
        _resize(call, pool)
    return pool.data


def relabel_pool(call: Call) -> Json:
    pool: Pool = call.find("pool")
    old_labels = pool.data["labels"]
    pool.data |= call.pick("labels", "taints")
    nodes.relabel(pool, old_labels)
    return pool.data


def upgrade_pool(call: Call) -> Json:
    pool: Pool = call.find("pool")
    if call["version"] != pool.cluster.data["version"]:
        raise invalid("a pool can only be upgraded to its cluster's version")
    call.world.journal.record(pool.subject, "upgrade requested")
    nodes.upgrade(call, pool, call["version"])
    return pool.data


def delete_pool(call: Call) -> Json:
    pool: Pool = call.find("pool")

    def finish() -> None:
        nodes.note_budgets(call, pool)
        nodes.forget(call, pool)
        if pool.cluster.status not in ("deleting", "deleted") and not call.all("pool", cluster_id=pool.cluster.id):
            nodes.withdraw_dns_name(pool.cluster)
            pool.cluster.become("pool_required")

    if pool.status != "deleting":
        pool.begin("deleting", delays.KAPSULE_POOL_DELETE, finish)
    return pool.data


def _upgrade_policy(call: Call, before: Json) -> Json:
    """Null means unchanged."""
    return before | {key: new for key, new in (call.given.get("upgrade_policy") or {}).items() if new is not None}


def _note_scale_down(pool: Pool) -> None:
    if not pool.cluster.data["autoscaler_config"]["max_graceful_termination_sec"]:
        reason = "the cluster's autoscaler gives pods 0 seconds to stop"
        pool.world.journal.record(pool.subject, "scaled down", hazard="no-grace-period", reason=reason)


def _resize(call: Call, pool: Pool) -> None:
    pool.become("scaling")
    awake = clusters.wake(pool.cluster)
    call.world.background(lambda: nodes.resize(call, pool, awake))


def _check_size(call: Call, pool: Pool, data: Json) -> None:
    if not data["min_size"] <= data["max_size"] or data["max_size"] < 1:
        raise invalid("max_size must be at least 1, and at least min_size")
    others = [each for each in call.all("pool", cluster_id=pool.cluster.id) if each is not pool and each.data["size"]]
    if not (data["size"] or others or "dedicated" in pool.cluster.data["type"]):
        raise pool.refuse("cluster-not-active", "a mutualized cluster cannot have less than 1 node")


def _in_cluster(call: Call, kind: str, *filters: str) -> Json:
    found = call.all(kind, cluster_id=call.find("cluster").id, **call.pick(*filters))
    return call.page(f"{kind}s", [each.data for each in found])


ROUTES = under(
    BASE,
    {
        "POST /clusters/{id}/pools": create_pool,
        "GET /clusters/{id}/pools": lambda call: _in_cluster(call, "pool", "name"),
        "GET /clusters/{id}/nodes": list_nodes,
        "GET /nodes/{id}": lambda call: call.find("node").data,
        "GET /pools/{id}": get_pool,
        "PATCH /pools/{id}": update_pool,
        "PUT /pools/{id}/set-labels": relabel_pool,
        "PUT /pools/{id}/set-taints": relabel_pool,
        "POST /pools/{id}/upgrade": upgrade_pool,
        "DELETE /pools/{id}": delete_pool,
    },
)
