"""A pool's nodes. They join and turn Ready, the pool says `ready`, and only later does the API list them."""

import contextlib
import itertools
import math
import re
import secrets
import threading
import uuid

from firstup_sandbox.core import delays
from firstup_sandbox.kube import disruption
from firstup_sandbox.kube.client import KubeError
from firstup_sandbox.kube.kubelets import Machine
from firstup_sandbox.scaleway import networks
from firstup_sandbox.scaleway.kapsule.model import Cluster, Node, Pool
from firstup_sandbox.scaleway.model import Call, Json

_GIVE_UP_SECONDS = 1500
_UNWATCHED_SECONDS = 300
_numbers = itertools.count(1)


def resize(call: Call, pool: Pool, awake: threading.Event) -> None:
    """Bring the pool to its size. Runs in the background, one change at a time."""
    world, cluster = pool.world, pool.cluster
    world.clock.wait_for(awake.is_set, math.inf)
    with pool.changing, world.clock.working(), contextlib.suppress(KubeError):  # The cluster may go meanwhile.
        if len(pool.nodes) < pool.data["size"]:
            seconds = world.draw(delays.KAPSULE_NODE_BOOT, pool.subject)
            world.journal.record(pool.subject, "booting", delay=seconds)
            world.clock.sleep(seconds)
        while pool.status != "deleting" and len(pool.nodes) < pool.data["size"]:
            _join(call, pool)
        while len(pool.nodes) > pool.data["size"]:
            _remove(call, pool, pool.nodes[-1])

        def is_settled() -> bool:
            are_ready = all(cluster.kubelets.is_ready(node.data["name"]) for node in pool.nodes)
            return pool.status == "deleting" or (are_ready and cluster.named.is_set())

        if not world.clock.wait_for(is_settled, _GIVE_UP_SECONDS):
            pool.become("warning", hazard="nodes-without-cni", reason="the nodes stayed NotReady")
        elif pool.status != "deleting" and len(pool.nodes) == pool.data["size"]:
            _announce(call, pool)


def upgrade(call: Call, pool: Pool, version: str) -> None:
    def finish() -> None:
        pool.data["version"] = version
        for node in pool.nodes:
            _patch(pool, node, "/status", {"status": {"nodeInfo": {"kubeletVersion": f"v{version}"}}})
        pool.become("ready")

    pool.begin("upgrading", delays.KAPSULE_UPGRADE, finish)


def relabel(pool: Pool, old_labels: Json) -> None:
    for node in pool.nodes:
        labels = dict.fromkeys(old_labels) | pool.data["labels"]
        _patch(pool, node, "", {"metadata": {"labels": labels}, "spec": {"taints": _taints(pool)}})


def note_budgets(call: Call, pool: Pool) -> None:
    """Deleting a pool drains nothing: its pods end at once, so a budget gets no time to be kept."""
    names = [node.data["name"] for node in pool.nodes]
    held = disruption.evict_all(pool.world, pool.cluster.control_plane.admin, names, 0) if names else []
    lives_on = any(each.status != "deleting" for each in _siblings(call, pool))
    disruption.report_ended(pool.world, pool.subject, held, cluster_lives_on=lives_on)


def forget(call: Call, pool: Pool) -> None:
    for node in list(pool.nodes):
        _remove(call, pool, node)
    pool.become("deleted")
    call.api_objects.pop(pool.id, None)


def withdraw_dns_name(cluster: Cluster) -> None:
    """Without a pool, the API's name goes again."""
    cluster.awake, cluster.named = None, threading.Event()
    cluster.world.names.withdraw(cluster.control_plane.host)


def _announce(call: Call, pool: Pool) -> None:
    def show(nodes: list[Node]) -> None:
        # At a high speed, the delay would otherwise pass between two of a client's polls.
        pool.world.clock.wait_for(lambda: pool.is_watched, _UNWATCHED_SECONDS)
        pool.world.clock.sleep(seconds)
        pool.world.journal.record(pool.subject, "nodes listed")
        for node in nodes:
            if node in pool.nodes:
                call.store(node.address)
                call.store(node)

    if pool.cluster.status == "updating" and not any(each.status == "ready" for each in _siblings(call, pool)):
        pool.cluster.become("ready")
    seconds, joined = pool.world.draw(delays.KAPSULE_NODES_LISTED, pool.subject), list(pool.nodes)
    pool.is_watched = False
    pool.become("ready", delay=seconds)
    pool.world.later(0, lambda: show(joined))


def _siblings(call: Call, pool: Pool) -> list[Pool]:
    return call.all("pool", cluster_id=pool.cluster.id)


def _join(call: Call, pool: Pool) -> None:
    cluster, spec = pool.cluster, pool.data
    words = [re.sub(r"[^a-z0-9]+", "-", each.lower())[:20].strip("-") for each in (cluster.name, spec["name"])]
    name = "-".join(["scw", *words, secrets.token_hex(4)])
    address = networks.reserve_address(call, call.api_objects[cluster.data["private_network_id"]], name)
    data: Json = {
        "name": name,
        "pool_id": pool.id,
        "cluster_id": cluster.id,
        "status": "ready",
        "provider_id": f"scaleway://instance/{spec['zone']}/{uuid.uuid4()}",
        "public_ip_v4": None if spec["public_ip_disabled"] else f"203.0.113.{next(_numbers) % 256}",
        "public_ip_v6": None,
        "conditions": {"Ready": "True"},
        "error_message": "",
    }
    labels = {
        "k8s.scaleway.com/kapsule": cluster.id,
        "k8s.scaleway.com/pool": pool.id,
        "k8s.scaleway.com/pool-name": "-".join(re.findall(r"[A-Za-z0-9]+", spec["name"][:63])),
        "kubernetes.io/arch": "arm64" if "arm" in spec["node_type"] else "amd64",
        "node.kubernetes.io/instance-type": spec["node_type"].upper().replace("_", "-"),
        "topology.kubernetes.io/region": spec["region"],
        "topology.kubernetes.io/zone": spec["zone"],
    }
    private = address.data["address"].partition("/")[0]
    taints = _taints(pool)
    cluster.kubelets.join(
        Machine(name, private, f"v{spec['version']}", data["provider_id"], labels | spec["labels"], taints)
    )
    pool.nodes.append(call.make(Node, "node", f"kapsule/node/{name}", data, address=address))


def _remove(call: Call, pool: Pool, node: Node) -> None:
    pool.nodes.remove(node)
    for api_object in (node, node.address):
        call.api_objects.pop(api_object.id, None)
    with contextlib.suppress(KubeError):
        pool.cluster.kubelets.leave(node.data["name"])


def _taints(pool: Pool) -> list[Json]:
    # Scaleway's Python SDK spells effects in snake case, its provider as Kubernetes does.
    return [
        {**taint, "effect": "".join(word[0].upper() + word[1:] for word in taint["effect"].split("_"))}
        for taint in pool.data["taints"]
    ]


def _patch(pool: Pool, node: Node, part: str, patch: Json) -> None:
    with contextlib.suppress(KubeError):
        pool.cluster.control_plane.admin.patch(f"/api/v1/nodes/{node.data['name']}{part}", patch)
